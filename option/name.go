package option

// A Name is an option, as a Go program and the command call it.
type Name struct{ Field, Flag string }

// String returns the field.
func (n Name) String() string { return n.Field }

// The options of a fit.
var (
	Target       = Name{"Options.Target", "--target"}
	Model        = Name{"Options.Model", "--model"}
	Features     = Name{"Options.Features", "--features"}
	Drop         = Name{"Options.Drop", "--drop"}
	Categorical  = Name{"Options.Categorical", "--categorical"}
	Weights      = Name{"Options.Weights", "--weights"}
	Counts       = Name{"Options.Counts", "--counts"}
	Offset       = Name{"Options.Offset", "--offset"}
	Exposure     = Name{"Options.Exposure", "--exposure"}
	Power        = Name{"Options.Power", "--power"}
	Quantile     = Name{"Options.Quantile", "--quantile"}
	Cluster      = Name{"Options.Cluster", "--cluster"}
	Reference    = Name{"Options.Reference", "--reference"}
	ClassWeights = Name{"Options.ClassWeights", "--class-weights"}
	Delta        = Name{"Options.Delta", "--delta"}
	NoIntercept  = Name{"Options.NoIntercept", "--no-intercept"}
	Standardize  = Name{"Options.Standardize", "--standardize"}

	Positive  = Name{"Options.Positive", "--positive"}
	Threshold = Name{"Options.Threshold", "--threshold"}

	Terms    = Name{"Options.Terms", "--terms"}
	Words    = Name{"Options.Text", "--text"}
	Add      = Name{"Options.Add", "--add"}
	Monotone = Name{"Options.Monotone", "--monotone"}

	L1         = Name{"Options.L1", "--l1"}
	L2         = Name{"Options.L2", "--l2"}
	Mix        = Name{"Options.Mix", "--l1-ratio"}
	Factors    = Name{"Options.Factors", "--penalty-factors"}
	Bounds     = Name{"Options.Bounds", "--bounds"}
	Scheme     = Name{"Options.Scheme", "--cv"}
	Metric     = Name{"Options.Metric", "--metric"}
	Folds      = Name{"Options.Folds", "--inner-folds"}
	PathLength = Name{"Options.PathLength", "--path-length"}
	PathRatio  = Name{"Options.PathRatio", "--path-ratio"}
	KeepPath   = Name{"Options.KeepPath", "--path"}
	Rule       = Name{"Options.OneStandardError", "--rule"}

	Hidden         = Name{"Options.Hidden", "--hidden"}
	Activation     = Name{"Options.Activation", "--activation"}
	Sparsity       = Name{"Options.Sparsity", "--sparsity"}
	SparsityWeight = Name{"Options.SparsityWeight", "--sparsity-weight"}
	SparsityRate   = Name{"Options.SparsityRate", "--sparsity-rate"}

	EarlyStopping   = Name{"Options.EarlyStopping", "--early-stopping"}
	MaxPasses       = Name{"Options.MaxPasses", "--max-passes"}
	Patience        = Name{"Options.Patience", "--patience"}
	Plain           = Name{"Options.Plain", "--no-precondition"}
	Solver          = Name{"Options.Solver", "--solver"}
	Tol             = Name{"Options.Tol", "--tol"}
	MaxIterations   = Name{"Options.MaxIterations", "--max-iterations"}
	MaxTime         = Name{"Options.MaxTime", "--max-time"}
	MinChange       = Name{"Options.MinChange", "--min-change"}
	MinGradient     = Name{"Options.MinGradient", "--min-gradient"}
	Checkpoint      = Name{"Options.Checkpoint", "--checkpoint"}
	CheckpointEvery = Name{"Options.CheckpointEvery", "--checkpoint-every"}
	Threads         = Name{"Options.Threads", "--threads"}

	Step         = Name{"Options.Tuning.Step", "--step"}
	Momentum     = Name{"Options.Tuning.Momentum", "--momentum"}
	BatchSize    = Name{"Options.Tuning.BatchSize", "--batch-size"}
	Epochs       = Name{"Options.Tuning.Epochs", "--epochs"}
	Schedule     = Name{"Options.Tuning.Schedule", "--schedule"}
	Average      = Name{"Options.Tuning.Average", "--average"}
	Share        = Name{"Options.Tuning.Share", "--sample-share"}
	CGSteps      = Name{"Options.Tuning.CGSteps", "--cg-steps"}
	Forcing      = Name{"Options.Tuning.Forcing", "--forcing"}
	Nonconvex    = Name{"Options.Tuning.Nonconvex", "--nonconvex"}
	VarianceStop = Name{"Options.Tuning.VarianceStop", "--variance-stop"}
	Memory       = Name{"Options.Tuning.Memory", "--memory"}
)

// Choices that the command makes by a value of a flag, or in another way.
var (
	NoPenalty        = Name{"Options.L2 of 0", "--penalty none"}
	OneStandardError = Name{"Options.OneStandardError", "--rule 1se"}
	ChooseThreshold  = Name{"Options.ChooseThreshold", "--threshold f1"}
	AllRows          = Name{"Options.AllRows", "--early-stopping 0"}
	CrossValidate    = Name{"nadir.CrossValidate", "nadir cv"}
)

// The options for reading a file.
var (
	Header     = Name{"read.Options.Header", "--header or --no-header"}
	Labels     = Name{"read.Options.Labels", "--labels"}
	Missing    = Name{"read.Options.Missing", "--missing"}
	NotMissing = Name{"read.Options.NotMissing", "--not-missing"}
	Encoding   = Name{"read.Options.Encoding", "--encoding"}
	Sheet      = Name{"read.Options.Sheet", "--sheet"}
	Delimiter  = Name{"read.Options.Delimiter", "--delimiter"}
	Decimal    = Name{"read.Options.Decimal", "--decimal"}
	Dates      = Name{"read.Options.Dates", "--dates"}
	Percent    = Name{"read.Options.Percent", "--percent"}
	Shift      = Name{"read.Options.Shift", "--shift-indices"}
)
