package formula

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/optimize"
)

// valueAt evaluates text with the variables x and y.
func valueAt(t *testing.T, text string, x, y float64) float64 {
	t.Helper()
	p, start, _, err := Compile("0*x + 0*y + "+text, fmt.Sprintf("x=%v, y=%v", x, y))
	if err != nil {
		t.Fatal(err)
	}
	at, err := p.At(t.Context(), start)
	if err != nil {
		t.Fatal(err)
	}
	return at.F
}

func TestGrammar(t *testing.T) {
	for text, want := range map[string]float64{
		"-x^2": -4, "2^3^2": 512, "x**-1": 0.5, "2^-x^2": 1.0 / 16, "x-y-1": -2, "12/x/y": 2, "1+x*y": 7, "(1+x)*y": 9,
		"--x": 2, "+x*-y": -6, ".5e1 + 2. + 1E-1": 7.1, "pi": math.Pi, "`x` *\n\ty": 6, "(-x)^y": -8,
		"ln(x)": math.Ln2, "arctan(1)": math.Pi / 4, "pow(x, y)": 8, "max(x, y) - min(x,y)": 1, "log10(1000)": 3,
		"sigmoid(0)": 0.5, "softplus(0)": math.Ln2,
	} {
		if got := valueAt(t, text, 2, 3); math.Abs(got-want) > 1e-14 {
			t.Errorf("%s = %v, want %v", text, got, want)
		}
	}
}

func TestMistakesArePointedAt(t *testing.T) {
	for _, c := range [][2]string{ // § marks the place
		{"§", "missing at the end"}, {"x + §", "missing at the end"}, {"x + §* y", `not "*"`}, {"2§x", "such as *"},
		{"x * §(y + 1", "never closed"}, {"exp§(x", "never closed"}, {"x§)", "never opened"}, {"(x §y)", "such as *"},
		{"1 + §foo(x)", "not a function"}, {"§exp(x, y)", "one argument"}, {"§max(x)", "two arguments"}, {"exp(§)", `not ")"`},
		{"§1e999", "too large"}, {"θ §= 1", "does not belong"}, {"§`x", "backquote"}, {"x §\xff", "does not belong"},
		{strings.Repeat("(", maxDepth+1) + "§x", "nest"}, {strings.Repeat("-", maxDepth+1) + "§x", "nest"},
		{strings.Repeat("x^", maxDepth+1) + "§x", "nest"}, {strings.Repeat("x+", maxLength/2) + "§x", "bytes"},
	} {
		_, err := Parse(strings.Replace(c[0], "§", "", 1))
		mistake, ok := errors.AsType[*Error](err)
		if !ok || mistake.Offset != strings.Index(c[0], "§") || !strings.Contains(mistake.Reason, c[1]) || len(err.Error()) > 400 {
			t.Errorf("%.40s: got %v", c[0], err)
		}
	}
}

func TestTheMarkLinesUpAndTheTextIsHarmless(t *testing.T) {
	_, err := Parse("長さ\t+ \x1b[2J")
	if want := "\n  長さ + \ufffd[2J\n         ^"; err == nil || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %q", err)
	}
}

func TestFormulasAtTheLimitsWork(t *testing.T) {
	const terms = maxLength/2 - 10
	if got := valueAt(t, strings.Repeat("x+", terms)+"0", 1, 0); got != terms {
		t.Errorf("a long sum is %v", got)
	}
	if got := valueAt(t, strings.Repeat("(", maxDepth)+"x"+strings.Repeat(")", maxDepth), 7, 0); got != 7 {
		t.Errorf("a deep formula is %v", got)
	}
}

func TestEquations(t *testing.T) {
	left, right, err := ParseEquation("log(y) ~ a + `the x`*a")
	if err != nil || !slices.Equal(right.Variables, []string{"y", "a", "the x"}) || !left.Root.Uses(0) || right.Root.Uses(0) {
		t.Fatalf("got %+v, %+v, %v", left, right, err)
	}
	for _, text := range []string{"a*x", "y =", "y = a = b", "= x", "y x"} {
		if _, _, err := ParseEquation(text); err == nil {
			t.Errorf("%q passed for an equation", text)
		}
	}
}

func TestLists(t *testing.T) {
	names := []string{"x", "a,b", "z"}
	if x, err := Values(" `a,b` = -2 , x=1e3", names); err != nil || fmt.Sprint(x) != "[1000 -2 NaN]" {
		t.Errorf("got %v, %v", x, err)
	}
	if lower, upper, err := Bounds("x=-inf:2,z=0:", names); err != nil || fmt.Sprint(lower, upper) != "[-Inf -Inf 0] [2 +Inf +Inf]" {
		t.Errorf("got %v, %v, %v", lower, upper, err)
	}
	for _, list := range []string{"x", "w=1", "x=1,x=2", "x=one", "x=nan", "x=inf", "x="} {
		if _, err := Values(list, names); err == nil {
			t.Errorf("%q passed for values", list)
		}
	}
	for _, list := range []string{"x=1", "x=2:1", "x=inf:", "x=a:b", "x=1:2:3"} {
		if _, _, err := Bounds(list, names); err == nil {
			t.Errorf("%q passed for bounds", list)
		}
	}
	if _, _, _, err := Compile("x+y", "x=1"); err == nil || !strings.Contains(err.Error(), "no value for y") {
		t.Errorf("got %v", err)
	}
}

// randomFormula returns smooth text, and its value by package math.
func randomFormula(random *rand.Rand, depth int, x, y float64) (string, float64) {
	if depth == 0 {
		k := random.IntN(3)
		return []string{"x", "y", "0.7"}[k], []float64{x, y, 0.7}[k]
	}
	s, a := randomFormula(random, depth-1, x, y)
	u, b := randomFormula(random, random.IntN(depth), x, y)
	forms := []struct {
		text  string
		value float64
	}{
		{"A+B", a + b}, {"A-(B)", a - b}, {"(A)*(B)", a * b}, {"(A)/cosh(B)", a / math.Cosh(b)}, {"-(A)^2", -a * a},
		{"(2+sin(A))**cos(B)", math.Pow(2+math.Sin(a), math.Cos(b))}, {"log(1+abs(A)^2)", math.Log(1 + a*a)},
		{"sqrt(2+erf(A))", math.Sqrt(2 + math.Erf(a))}, {"exp(atan(A))", math.Exp(math.Atan(a))},
		{"tan(tanh(A))", math.Tan(math.Tanh(a))}, {"sinh(sigmoid(A))", math.Sinh(1 / (1 + math.Exp(-a)))},
	}
	form := forms[random.IntN(len(forms))]
	return strings.NewReplacer("A", s, "B", u).Replace(form.text), form.value
}

func TestRandomFormulasHaveTheRightValuesAndDerivatives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for seed := range uint64(300) {
		x, y := random.NormFloat64(), random.NormFloat64()
		text, want := randomFormula(random, 4, x, y)
		if got := valueAt(t, text, x, y); math.Abs(got-want) > 1e-11*(1+math.Abs(want)) {
			t.Errorf("%s at %v, %v: got %v, want %v", text, x, y, got, want)
		}
		f, err := Parse("x*y + " + text)
		if err != nil {
			t.Fatal(err)
		}
		gradient, gradientErr := optimize.CheckGradient(t.Context(), f.Problem(), []float64{x, y}, seed)
		hessian, hessianErr := optimize.CheckHessian(t.Context(), f.Problem(), []float64{x, y}, seed)
		if err := errors.Join(gradientErr, hessianErr); err != nil || !gradient.OK() || !hessian.OK() {
			t.Errorf("%s at %v, %v: %+v, %+v, %v", text, x, y, gradient, hessian, err)
		}
	}
}

// FuzzParse checks that any text is either refused with a place, or evaluates
// and is made of parts that parse by themselves.
func FuzzParse(f *testing.F) {
	for _, text := range []string{"(1-x)^2 + 100*(y-x**2)^2", "max(-.5e3, `a b`)/pi", "y = sqrt(θ", "x=1,y=-inf:2"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _, equationErr := ParseEquation(text)
		_, _ = Values(text, []string{"x", "y"})
		_, _, _ = Bounds(text, []string{"x", "y"})
		parsed, err := Parse(text)
		for _, err := range []error{err, equationErr} {
			if _, placed := errors.AsType[*Error](err); err != nil && (!placed || strings.Count(err.Error(), "\n") != 2) {
				t.Fatalf("the error has no place: %v", err)
			}
		}
		if err != nil {
			return
		}
		x := slices.Repeat([]float64{0.5}, len(parsed.Variables))
		at, err := parsed.Problem().At(t.Context(), x)
		if err != nil || at.Hessian(make([]float64, len(x)), x) != nil {
			t.Fatalf("it does not evaluate: %v", err)
		}
		for _, part := range parsed.Root.Args {
			if again, err := Parse(part.Text); err != nil || again.Root.Op != part.Op {
				t.Fatalf("the part %q does not parse to itself: %v", part.Text, err)
			}
		}
	})
}
