# Usage: Rscript peers.R METHOD FILE ROWS TAU PATIENCE SLOW
# FILE holds y and then each predictor as doubles. Prints the best time, the delta in use, and the coefficients.
# The matrix interfaces are used, so that no time goes into formulas and model frames.
args <- commandArgs(trailingOnly = TRUE)
method <- args[1]
table <- matrix(readBin(args[2], "double", file.size(args[2]) / 8), nrow = as.integer(args[3]))
tau <- as.numeric(args[4])
y <- table[, 1]
A <- cbind(1, table[, -1])
invisible(loadNamespace(switch(method, rlm = , resampled = "MASS", lmrob = "robustbase", "quantreg")))

solve_once <- switch(method,
  rlm = function() {
    fit <- MASS::rlm(A, y)
    c(1.345 * fit$s, fit$coefficients)
  },
  resampled = function() {
    fit <- MASS::rlm(A, y)
    for (i in 1:2000) MASS::rlm(A, fit$fitted.values + sample(fit$residuals, replace = TRUE))
    c(NaN, fit$coefficients)
  },
  lmrob = function() {
    fit <- robustbase::lmrob.fit(A, y, control = robustbase::lmrob.control())
    c(4.685061 * fit$scale, fit$coefficients)
  },
  function() c(NaN, quantreg::rq.fit(A, y, tau = tau, method = method)$coefficients)
)

times <- c()
while (sum(times) < as.numeric(args[if (length(times) > 2) 5 else 6])) {
  set.seed(1)
  start <- Sys.time()
  answer <- suppressWarnings(solve_once())
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(sprintf("%.17g", c(min(times), answer)), "\n")
