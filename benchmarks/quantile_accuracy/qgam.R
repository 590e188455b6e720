# Fit qgam to the case in each folder given. Called by run.py.
suppressMessages(library(qgam))

for (path in commandArgs(trailingOnly = TRUE)) {
  case <- jsonlite::fromJSON(file.path(path, "case.json"))
  train <- read.csv(file.path(path, "train.csv"), stringsAsFactors = TRUE)
  test <- read.csv(file.path(path, "test.csv"), stringsAsFactors = TRUE)
  form <- as.formula(paste("y ~", case$terms))
  if (nzchar(case$spread)) form <- list(form, as.formula(paste("~", case$spread)))
  results <- lapply(case$levels, function(tau) {
    set.seed(1)
    start <- proc.time()[["user.self"]]
    found <- tryCatch({
      capture.output(fit <- suppressWarnings(qgam(form, train, tau)))
      predict(fit, test, se.fit = TRUE)
    }, error = function(error) list(fit = rep(NA, nrow(test)), se.fit = NA))
    seconds <- proc.time()[["user.self"]] - start
    data.frame(tau, estimate = as.vector(found$fit), se = as.vector(found$se.fit), seconds)
  })
  write.csv(do.call(rbind, results), file.path(path, "qgam.csv"), row.names = FALSE)
}
