package problems

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/internal/lists"
)

// Problems of Hock and Schittkowski, "Test Examples for Nonlinear Programming Codes" (1981), by their numbers there.
// The variables x₁, x₂, … are a, b, ….

type example struct {
	number                 int
	objective, constraints string
	bounds                 string // as for [formula.Bounds], or one pair for all
	start, minima          []float64
}

func values(x ...float64) []float64 { return x }

func (e example) problem() Problem {
	names := series(len(e.start), func(j int) string { return string(rune('a' + j)) })
	f := must(formula.Parse("0*(" + strings.Join(names, "+") + ") + " + e.objective)) // which puts the variables in order
	p := Problem{Problem: f.Problem(), Name: "HS" + strconv.Itoa(e.number), Start: e.start, Minima: e.minima}
	for text := range strings.FieldsFuncSeq(e.constraints, func(r rune) bool { return r == ';' }) {
		p.Constraints = append(p.Constraints, must(f.Constraint(text)))
	}
	if e.bounds != "" && !strings.Contains(e.bounds, "=") {
		e.bounds = strings.Join(lists.Map(names, func(name string) string { return name + "=" + e.bounds }), ",")
	}
	if e.bounds != "" {
		var err error
		p.Lower, p.Upper, err = formula.Bounds(e.bounds, names)
		must(0, err)
	}
	return p
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Errorf("a test problem is miswritten: %w", err))
	}
	return value
}

// Bounded returns those that have only bounds.
func Bounded() []Problem { return lists.Map(onlyBounded, example.problem) }

// HockSchittkowski returns 30 that have constraints.
func HockSchittkowski() []Problem { return lists.Map(constrained, example.problem) }

// OtherHockSchittkowski returns 30 more.
func OtherHockSchittkowski() []Problem { return lists.Map(otherConstrained, example.problem) }

const rosenbrock = "100*(b-a^2)^2 + (1-a)^2"

var onlyBounded = []example{
	{1, rosenbrock, "", "b=-1.5:", values(-2, 1), values(0)},
	{2, rosenbrock, "", "b=1.5:", values(-2, 1), values(0.0504261879, 4.941229318)},
	{3, "b + 1e-5*(b-a)^2", "", "b=0:", values(10, 1), values(0)},
	{4, "(a+1)^3/3 + b", "", "a=1:,b=0:", values(1.125, 0.125), values(8.0 / 3)},
	{5, "sin(a+b) + (a-b)^2 - 1.5*a + 2.5*b + 1", "", "a=-1.5:4,b=-3:3", values(0, 0), values(-math.Sqrt(3)/2 - math.Pi/3)},
	{38, "100*(b-a^2)^2 + (1-a)^2 + 90*(d-c^2)^2 + (1-c)^2 + 10.1*((b-1)^2 + (d-1)^2) + 19.8*(b-1)*(d-1)", "",
		"-10:10", values(-3, -1, -3, -1), values(0)},
	{45, "2 - a*b*c*d*e/120", "", "a=0:1,b=0:2,c=0:3,d=0:4,e=0:5", values(2, 2, 2, 2, 2), values(1)},
}

var constrained = []example{
	{6, "(1-a)^2", "10*(b-a^2) = 0", "", values(-1.2, 1), values(0)},
	{7, "log(1+a^2) - b", "(1+a^2)^2 + b^2 = 4", "", values(2, 2), values(-math.Sqrt(3))},
	{8, "-1", "a^2 + b^2 = 25; a*b = 9", "", values(2, 1), values(-1)},
	{10, "a - b", "-3*a^2 + 2*a*b - b^2 + 1 >= 0", "", values(-10, 10), values(-1)},
	{11, "(a-5)^2 + b^2 - 25", "b >= a^2", "", values(4.9, 0.1), values(-8.498464223)},
	{13, "(a-2)^2 + b^2", "(1-a)^3 >= b", "0:", values(-2, -2), values(1)},
	{14, "(a-2)^2 + (b-1)^2", "a = 2*b - 1; a^2/4 + b^2 <= 1", "", values(2, 2), values(9 - 2.875*math.Sqrt(7))},
	{15, rosenbrock, "a*b >= 1; a + b^2 >= 0", "a=:0.5", values(-2, 1), values(306.5, 360.3797672)},
	{18, "0.01*a^2 + b^2", "a*b >= 25; a^2 + b^2 >= 25", "a=2:50,b=0:50", values(2, 2), values(5)},
	{19, "(a-10)^3 + (b-20)^3", "(a-5)^2 + (b-5)^2 >= 100; (a-6)^2 + (b-5)^2 <= 82.81",
		"a=13:100,b=0:100", values(20.1, 5.84), values(-6961.81381)},
	{21, "0.01*a^2 + b^2 - 100", "10*a - b >= 10", "a=2:50,b=-50:50", values(-1, -1), values(-99.96)},
	{23, "a^2 + b^2", "a + b >= 1; a^2 + b^2 >= 1; 9*a^2 + b^2 >= 9; a^2 >= b; b^2 >= a", "-50:50", values(3, 1), values(2)},
	{26, "(a-b)^2 + (b-c)^4", "(1+b^2)*a + c^4 = 3", "", values(-2.6, 2, 2), values(0)},
	{27, "0.01*(a-1)^2 + (b-a^2)^2", "a + c^2 + 1 = 0", "", values(2, 2, 2), values(0.04)},
	{29, "-a*b*c", "a^2 + 2*b^2 + 4*c^2 <= 48", "", values(1, 1, 1), values(-16 * math.Sqrt2)},
	{32, "(a + 3*b + c)^2 + 4*(a-b)^2", "6*b + 4*c - a^3 >= 3; a + b + c = 1", "0:", values(0.1, 0.7, 0.2), values(1)},
	{33, "(a-1)*(a-2)*(a-3) + c", "c^2 >= a^2 + b^2; a^2 + b^2 + c^2 >= 4",
		"a=0:,b=0:,c=0:5", values(0, 0, 3), values(math.Sqrt2 - 6)},
	{35, "9 - 8*a - 6*b - 4*c + 2*a^2 + 2*b^2 + c^2 + 2*a*b + 2*a*c", "a + b + 2*c <= 3",
		"0:", values(0.5, 0.5, 0.5), values(1.0 / 9)},
	{37, "-a*b*c", "a + 2*b + 2*c <= 72; a + 2*b + 2*c >= 0", "0:42", values(10, 10, 10), values(-3456)},
	{39, "-a", "b = a^3 + c^2; a^2 = b + d^2", "", values(2, 2, 2, 2), values(-1)},
	{40, "-a*b*c*d", "a^3 + b^2 = 1; a^2*d = c; d^2 = b", "", values(0.8, 0.8, 0.8, 0.8), values(-0.25)},
	{43, "a^2 + b^2 + 2*c^2 + d^2 - 5*a - 5*b - 21*c + 7*d",
		"a^2 + b^2 + c^2 + d^2 + a - b + c - d <= 8; a^2 + 2*b^2 + c^2 + 2*d^2 - a - d <= 10;" +
			"2*a^2 + b^2 + c^2 + 2*a - b - d <= 5",
		"", values(0, 0, 0, 0), values(-44)},
	{46, "(a-b)^2 + (c-1)^2 + (d-1)^4 + (e-1)^6", "a^2*d + sin(d-e) = 1; b + c^4*d^2 = 2",
		"", values(math.Sqrt2/2, 1.75, 0.5, 2, 2), values(0)},
	{61, "4*a^2 + 2*b^2 + 2*c^2 - 33*a + 16*b - 24*c", "3*a - 2*b^2 = 7; 4*a - c^2 = 11",
		"", values(0, 0, 0), values(-143.6461422)},
	{64, "5*a + 50000/a + 20*b + 72000/b + 10*c + 144000/c", "4/a + 32/b + 120/c <= 1",
		"1e-5:", values(1, 1, 1), values(6299.842428)},
	{71, "a*d*(a+b+c) + c", "a*b*c*d >= 25; a^2 + b^2 + c^2 + d^2 = 40", "1:5", values(1, 5, 5, 1), values(17.0140173)},
	{74, "3*a + 1e-6*a^3 + 2*b + 2e-6/3*b^3",
		"d - c >= -0.55; c - d >= -0.55; 1000*sin(-c-0.25) + 1000*sin(-d-0.25) + 894.8 = a;" +
			"1000*sin(c-0.25) + 1000*sin(c-d-0.25) + 894.8 = b; 1000*sin(d-0.25) + 1000*sin(d-c-0.25) + 1294.8 = 0",
		"a=0:1200,b=0:1200,c=-0.55:0.55,d=-0.55:0.55", values(0, 0, 0, 0), values(5126.4981)},
	{78, "a*b*c*d*e", "a^2 + b^2 + c^2 + d^2 + e^2 = 10; b*c = 5*d*e; a^3 + b^3 = -1",
		"", values(-2, 1.5, 2, -1, -1), values(-2.91970041)},
	{100, "(a-10)^2 + 5*(b-12)^2 + c^4 + 3*(d-11)^2 + 10*e^6 + 7*f^2 + g^4 - 4*f*g - 10*f - 8*g",
		"2*a^2 + 3*b^4 + c + 4*d^2 + 5*e <= 127; 7*a + 3*b + 10*c^2 + d - e <= 282;" +
			"23*a + b^2 + 6*f^2 - 8*g <= 196; 4*a^2 + b^2 - 3*a*b + 2*c^2 + 5*f - 11*g <= 0",
		"", values(1, 2, 0, 4, 0, 1, 1), values(680.6300573)},
	{106, "a + b + c",
		"0.0025*(d+f) <= 1; 0.0025*(e+g-d) <= 1; 0.01*(h-e) <= 1; a*f - 833.33252*d - 100*a + 83333.333 >= 0;" +
			"b*g - 1250*e - b*d + 1250*d >= 0; c*h - 1250000 - c*e + 2500*e >= 0",
		"a=100:1e4,b=1e3:1e4,c=1e3:1e4,d=10:1e3,e=10:1e3,f=10:1e3,g=10:1e3,h=10:1e3", values(
			5000, 5000, 5000, 200, 350, 150, 225, 425), values(7049.248021)},
}

var otherConstrained = []example{
	{9, "sin(pi*a/12)*cos(pi*b/16)", "4*a = 3*b", "", values(0, 0), values(-0.5)},
	{12, "a^2/2 + b^2 - a*b - 7*a - 7*b", "4*a^2 + b^2 <= 25", "", values(0, 0), values(-30)},
	{16, rosenbrock, "a + b^2 >= 0; a^2 + b >= 0", "a=-0.5:0.5,b=:1", values(-2, 1), values(0.25, 23.14466094)},
	{17, rosenbrock, "b^2 >= a; a^2 >= b", "a=-0.5:0.5,b=:1", values(-2, 1), values(1)},
	{20, rosenbrock, "a + b^2 >= 0; a^2 + b >= 0; a^2 + b^2 >= 1",
		"a=-0.5:0.5", values(-2, 1), values(38.19872981, 40.19872981)},
	{22, "(a-2)^2 + (b-1)^2", "a + b <= 2; b >= a^2", "", values(2, 2), values(1)},
	{24, "((a-3)^2 - 9)*b^3/(27*sqrt(3))", "a/sqrt(3) >= b; a + sqrt(3)*b >= 0; a + sqrt(3)*b <= 6",
		"0:", values(1, 0.5), values(-1)},
	{28, "(a+b)^2 + (b+c)^2", "a + 2*b + 3*c = 1", "", values(-4, 1, 1), values(0)},
	{30, "a^2 + b^2 + c^2", "a^2 + b^2 >= 1", "a=1:10,b=-10:10,c=-10:10", values(1, 1, 1), values(1)},
	{31, "9*a^2 + b^2 + 9*c^2", "a*b >= 1", "a=-10:10,b=1:10,c=-10:1", values(1, 1, 1), values(6)},
	{34, "-a", "b >= exp(a); c >= exp(b)", "a=0:100,b=0:100,c=0:10", values(0, 1.05, 2.9), values(-math.Log(math.Ln10))},
	{36, "-a*b*c", "a + 2*b + 2*c <= 72", "a=0:20,b=0:11,c=0:42", values(10, 10, 10), values(-3300)},
	{41, "2 - a*b*c", "a + 2*b + 2*c = d", "a=0:1,b=0:1,c=0:1,d=0:2", values(2, 2, 2, 2), values(52.0 / 27)},
	{42, "(a-1)^2 + (b-2)^2 + (c-3)^2 + (d-4)^2", "a = 2; c^2 + d^2 = 2", "", values(1, 1, 1, 1), values(28 - 10*math.Sqrt2)},
	{44, "a - b - c - a*c + a*d + b*c - b*d",
		"a + 2*b <= 8; 4*a + b <= 12; 3*a + 4*b <= 12; 2*c + d <= 8; c + 2*d <= 8; c + d <= 5",
		"0:", values(0, 0, 0, 0), values(-15, -13)},
	{48, "(a-1)^2 + (b-c)^2 + (d-e)^2", "a + b + c + d + e = 5; c - 2*(d+e) = -3", "", values(3, 5, -3, 2, -2), values(0)},
	{49, "(a-b)^2 + (c-1)^2 + (d-1)^4 + (e-1)^6", "a + b + c + 4*d = 7; c + 5*e = 6",
		"", values(10, 7, 2, -3, 0.8), values(0)},
	{56, "-a*b*c", "a = 4.2*sin(d)^2; b = 4.2*sin(e)^2; c = 4.2*sin(f)^2; a + 2*b + 2*c = 7.2*sin(g)^2",
		"", values(1, 1, 1, 0.50973968, 0.50973968, 0.50973968, 0.98511078), values(-3.456)},
	{60, "(a-1)^2 + (a-b)^2 + (b-c)^4", "a*(1+b^2) + c^4 = 4 + 3*sqrt(2)", "-10:10", values(2, 2, 2), values(0.03256820025)},
	{63, "1000 - a^2 - 2*b^2 - c^2 - a*b - a*c", "8*a + 14*b + 7*c = 56; a^2 + b^2 + c^2 = 25",
		"0:", values(2, 2, 2), values(961.7151721)},
	{65, "(a-b)^2 + (a+b-10)^2/9 + (c-5)^2", "a^2 + b^2 + c^2 <= 48",
		"a=-4.5:4.5,b=-4.5:4.5,c=-5:5", values(-5, 5, 0), values(0.9535288567)},
	{66, "0.2*c - 0.8*a", "b >= exp(a); c >= exp(b)", "a=0:100,b=0:100,c=0:10", values(0, 1.05, 2.9), values(0.5181632741)},
	{72, "1 + a + b + c + d", "4/a + 2.25/b + 1/c + 0.25/d <= 0.0401; 0.16/a + 0.36/b + 0.64/c + 0.64/d <= 0.010085",
		"a=0.001:4e5,b=0.001:3e5,c=0.001:2e5,d=0.001:1e5", values(1, 1, 1, 1), values(727.67936)},
	{73, "24.55*a + 26.75*b + 39*c + 40.5*d",
		"2.3*a + 5.6*b + 11.1*c + 1.3*d >= 5; a + b + c + d = 1;" +
			"12*a + 11.9*b + 41.8*c + 52.1*d - 1.645*sqrt(0.28*a^2 + 0.19*b^2 + 20.5*c^2 + 0.62*d^2) >= 21",
		"0:", values(1, 1, 1, 1), values(29.894378)},
	{76, "a^2 + b^2/2 + c^2 + d^2/2 - a*c + c*d - a - 3*b + c - d",
		"a + 2*b + c + d <= 5; 3*a + b + 2*c - d <= 4; b + 4*c >= 1.5",
		"0:", values(0.5, 0.5, 0.5, 0.5), values(-4.681818181)},
	{77, "(a-1)^2 + (a-b)^2 + (c-1)^2 + (d-1)^4 + (e-1)^6", "a^2*d + sin(d-e) = 2*sqrt(2); b + c^4*d^2 = 8 + sqrt(2)",
		"", values(2, 2, 2, 2, 2), values(0.24150513)},
	{79, "(a-1)^2 + (a-b)^2 + (b-c)^2 + (c-d)^4 + (d-e)^4",
		"a + b^2 + c^3 = 2 + 3*sqrt(2); b - c^2 + d = 2*sqrt(2) - 2; a*e = 2",
		"", values(2, 2, 2, 2, 2), values(0.0787768209)},
	{80, "exp(a*b*c*d*e)", "a^2 + b^2 + c^2 + d^2 + e^2 = 10; b*c = 5*d*e; a^3 + b^3 = -1",
		"a=-2.3:2.3,b=-2.3:2.3,c=-3.2:3.2,d=-3.2:3.2,e=-3.2:3.2", values(-2, 2, 2, -1, -1), values(0.0539498478)},
	{93, "0.0204*a*d*(a+b+c) + 0.0187*b*c*(a+1.57*b+d) + 0.0607*a*d*e^2*(a+b+c) + 0.0437*b*c*f^2*(a+1.57*b+d)",
		"0.001*a*b*c*d*e*f >= 2.07; 0.00062*a*d*e^2*(a+b+c) + 0.00058*b*c*f^2*(a+1.57*b+d) <= 1",
		"0:", values(5.54, 4.4, 12.02, 11.82, 0.702, 0.852), values(135.075961)},
	{113, "a^2 + b^2 + a*b - 14*a - 16*b + (c-10)^2 + 4*(d-5)^2 + (e-3)^2 + 2*(f-1)^2 + 5*g^2 + 7*(h-11)^2 +" +
		"2*(i-10)^2 + (j-7)^2 + 45",
		"4*a + 5*b - 3*g + 9*h <= 105; 10*a - 8*b - 17*g + 2*h <= 0; -8*a + 2*b + 5*i - 2*j <= 12;" +
			"3*(a-2)^2 + 4*(b-3)^2 + 2*c^2 - 7*d <= 120; 5*a^2 + 8*b + (c-6)^2 - 2*d <= 40;" +
			"(a-8)^2/2 + 2*(b-4)^2 + 3*e^2 - f <= 30; a^2 + 2*(b-2)^2 - 2*a*b + 14*e - 6*f <= 0;" +
			"-3*a + 6*b + 12*(i-8)^2 - 7*j <= 0",
		"", values(2, 3, 5, 5, 1, 2, 7, 3, 6, 10), values(24.3062091)},
}
