# usage: Rscript glmnet.R FILE ROWS CORES
# FILE holds rows of doubles, each a target and then its features. Prints the seconds
# that ten folds of a lasso path take, and the penalty with the least held-out error.
# The folds are forked here, since cv.glmnet needs another package to use several cores.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
values <- readBin(arguments[1], "double", file.size(arguments[1]) / 8)
rows <- matrix(values, nrow = as.integer(arguments[2]), byrow = TRUE)
y <- rows[, 1]
x <- rows[, -1]

held_out_error <- function(held, penalties) {
  fit <- glmnet(x[-held, ], y[-held], lambda = penalties, standardize = FALSE)
  colSums((predict(fit, x[held, ], s = penalties) - y[held])^2)
}

time <- system.time({
  penalties <- glmnet(x, y, nlambda = 100, lambda.min.ratio = 0.01, standardize = FALSE)$lambda
  folds <- split(seq_along(y), seq_along(y) %% 10)
  errors <- parallel::mclapply(folds, held_out_error, penalties, mc.cores = as.integer(arguments[3]))
  chosen <- penalties[which.min(rowSums(simplify2array(errors)))]
})
cat(time[["elapsed"]], chosen)
