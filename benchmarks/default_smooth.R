# mgcv's default smooth with REML, on the simulated samples that default_smooth.py leaves here.
suppressMessages(library(mgcv))
arguments <- commandArgs(trailingOnly = TRUE)
family <- switch(arguments[2], gamma = Gamma("log"), get(arguments[2])())
samples <- read.csv(paste0(arguments[1], ".csv"))
fits <- lapply(split(samples, samples$run), function(data) {
  fit <- gam(y ~ s(x), family, data, method = "REML")
  link <- predict(fit, se.fit = TRUE)
  data.frame(eta = link$fit, se = link$se.fit, p_value = summary(fit)$s.pv)
})
write.csv(do.call(rbind, fits), paste0(arguments[1], ".mgcv.csv"), row.names = FALSE)
