# usage: Rscript glasso.R FILE ROWS PENALTY TOLERANCE
# FILE holds rows of doubles, and gets the precision matrix in their place. Prints the seconds
# that glassoFast takes from the rows, with no penalty on the diagonal.
library(glassoFast)
arguments <- commandArgs(trailingOnly = TRUE)
values <- readBin(arguments[1], "double", file.size(arguments[1]) / 8)
x <- matrix(values, nrow = as.integer(arguments[2]), byrow = TRUE)
penalties <- matrix(as.numeric(arguments[3]), ncol(x), ncol(x))
diag(penalties) <- 0

time <- system.time({
  correlation <- cov2cor(crossprod(sweep(x, 2, colMeans(x)))) # by BLAS, which cor does not use
  fit <- glassoFast(correlation, penalties, thr = as.numeric(arguments[4]))
})
writeBin(as.vector(fit$wi), arguments[1])
cat(time[["elapsed"]])
