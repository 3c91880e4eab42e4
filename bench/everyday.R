# usage: Rscript everyday.R TRAIN TEST TARGET FAMILY ALPHA FOLDS CORES
# Chooses glmnet's penalty by cross-validation. Prints the median seconds of three such fits,
# their loss on the test rows, and the number of features. Reading and encoding are not timed.
# The folds are forked here, since cv.glmnet needs another package to use several cores.
suppressMessages(library(glmnet))
given <- commandArgs(trailingOnly = TRUE)
target <- given[3]
family <- given[4]
alpha <- as.numeric(given[5])
folds <- as.integer(given[6])
cores <- as.integer(given[7])

parts <- lapply(given[1:2], read.csv, check.names = FALSE, na.strings = "")
rows <- do.call(rbind, parts)
training <- seq_len(nrow(rows)) <= nrow(parts[[1]])

# A number is standardised, and is at its mean where it is missing. A category has a column for each level.
encode <- function(column) {
  if (!is.numeric(column)) {
    return(t(fac2sparse(addNA(factor(column), ifany = TRUE))))
  }
  z <- (column - mean(column[training], na.rm = TRUE)) / sd(column[training], na.rm = TRUE)
  Matrix(ifelse(is.finite(z), z, 0), sparse = TRUE)
}
x <- do.call(cbind, lapply(rows[names(rows) != target], encode))
if (nnzero(x) > length(x) / 3) x <- as.matrix(x) # glmnet is then quicker
y <- if (family == "gaussian") rows[[target]] else factor(rows[[target]])

# The summed squared error or log loss, at each penalty.
losses <- function(model, x, y, penalties) {
  predicted <- predict(model, x, s = penalties, type = "response")
  if (family == "gaussian") {
    return(colSums((predicted - y)^2))
  }
  if (family == "binomial") {
    return(-colSums(log(abs(predicted - (y == levels(y)[1])))))
  }
  apply(predicted, 3, function(p) -sum(log(p[cbind(seq_along(y), as.integer(y))])))
}

search <- function(x, y) {
  fit <- function(x, y, ...) glmnet(x, y, family, alpha = alpha, standardize = FALSE, ...)
  # A ridge's path starts a thousand times higher than a lasso's, and has to go on further to reach its best.
  model <- fit(x, y, nlambda = 30, lambda.min.ratio = if (alpha == 0) 1e-8 else 1e-4)
  score <- function(held) losses(fit(x[-held, ], y[-held], lambda = model$lambda), x[held, ], y[held], model$lambda)
  dealt <- split(order(y), seq_along(y) %% folds) # in order of the target, so that every fold has its share of each class
  held_out <- parallel::mclapply(dealt, score, mc.cores = cores)
  list(model = model, penalty = model$lambda[which.min(rowSums(simplify2array(held_out)))])
}

train_x <- x[training, ]
seconds <- numeric(3)
for (run in seq_along(seconds)) {
  seconds[run] <- system.time(chosen <- search(train_x, y[training]))[["elapsed"]]
}
cat(median(seconds), losses(chosen$model, x[!training, ], y[!training], chosen$penalty) / sum(!training), ncol(x))
