# Writes quantile.json: quantreg's answers on the shipped data. From the repository's root:
#   Rscript tests/reference/quantile.R
suppressMessages({library(quantreg); library(splines)})

load_data <- function(name, weights = NULL) {
  data <- read.csv(file.path("flexreg_lab/datasets/data", paste0(name, ".csv")), stringsAsFactors = TRUE)
  data$w <- if (is.null(weights)) 1 else eval(str2lang(weights), data)
  data
}

# Rows with a missing value go first, so that bs() puts its knots at quantiles of the rows used.
fit_rq <- function(data, formula, tau) {
  data <- na.omit(data[c(all.vars(as.formula(formula)), "w")])
  suppressWarnings(do.call(rq, list(as.formula(formula), tau, data, weights = quote(w))))
}

# The optimum is taken as unique if the simplex and interior point methods reach the same one.
is_unique <- function(x, y, w, tau) {
  ends <- lapply(list(rq.fit.br, function(...) rq.fit.fnb(..., eps = 1e-11)), function(method) {
    x %*% suppressWarnings(method(x * w, y * w, tau))$coefficients
  })
  max(abs(ends[[1]] - ends[[2]])) < 1e-6 * sd(y)
}

fits <- list()
case <- function(name, formula, taus, weights = NULL) for (tau in taus) {
  fit <- fit_rq(load_data(name, weights), formula, tau)
  x <- model.matrix(fit$terms, fit$model)
  y <- model.response(fit$model)
  w <- model.weights(fit$model)
  residuals <- drop(y - x %*% coef(fit))
  se <- tryCatch(suppressWarnings(summary(fit, se = "nid"))$coefficients[, 2], error = function(e) NULL)
  h <- bandwidth.rq(tau, length(y))
  while (h >= min(tau, 1 - tau)) h <- h / 2
  fits[[length(fits) + 1]] <<- list(
    data = name, formula = formula, tau = tau, weights = weights,
    loss = sum(w * residuals * (tau - (residuals < 0))),
    coefficients = I(unname(coef(fit))), unique = is_unique(x, y, w, tau),
    se = if (!is.null(se)) I(unname(se)),
    unique_se = is_unique(x, y, w, tau - h) && is_unique(x, y, w, tau + h)
  )
}
case("engel", "food ~ income", c(0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99))
case("engel", "log(food) ~ log(income)", c(0.1, 0.5, 0.9))
case("engel", "food ~ income - 1", 0.5)
case("engel", "food ~ income", c(0.25, 0.5, 0.9), weights = "1000 / income")
case("nhanes", "bmi ~ age", c(0.01, 0.5, 0.9, 0.98, 0.99))
case("nhanes", "bmi ~ bs(age, df=10)", c(0.01, 0.1, 0.5, 0.9, 0.98, 0.99))
case("nhanes", "bmi ~ sex * age", c(0.25, 0.9))
case("nhanes", "systolic ~ ns(age, df=4) + sex + bmi", c(0.01, 0.5, 0.9, 0.99))
case("nhanes", "hba1c ~ age + bmi + income_ratio", c(0.5, 0.95))
case("nhanes", "bmi ~ ns(age, df=5) + sex", 0.75, weights = "age")
case("mcycle", "accel ~ bs(time, df=8)", c(0.1, 0.5, 0.9))
case("uk_load", "demand ~ weekday + poly(temperature, 2) + holiday", c(0.01, 0.5, 0.95))
case("uk_load", "demand ~ weekday", 0.5)
case("melbourne", "max_temp ~ factor(year)", c(0.2, 0.8))
case("melbourne", "max_temp ~ ns(day, df=6)", c(0.05, 0.5, 0.99))
case("salinity", "salinity ~ lagged_salinity + discharge", c(0.25, 0.5))
case("salinity", "salinity ~ 1", c(0.25, 0.5))
case("cloth", "flaws ~ length", c(0.5, 0.75))

wald <- function(table) list(df = table$ndf, residual_df = table$ddf, F = table$Tn, p_value = table$pvalue)
across <- function(name, formula, tau) {
  each <- lapply(tau, fit_rq, data = load_data(name), formula = formula)
  c(list(data = name, formula = formula, tau = tau), wald(suppressWarnings(do.call(anova, each))$table))
}
nested <- function(name, formula, simpler, tau) {
  each <- lapply(c(formula, simpler), fit_rq, data = load_data(name), tau = tau)
  table <- suppressWarnings(anova(each[[1]], each[[2]]))$table
  c(list(data = name, formula = formula, simpler = simpler, tau = tau), wald(table))
}

jsonlite::write_json(list(
  versions = list(R = as.character(getRversion()), quantreg = as.character(packageVersion("quantreg"))),
  fits = fits,
  across = list(
    across("engel", "food ~ income", c(0.25, 0.5, 0.75)),
    across("engel", "log(food) ~ log(income)", c(0.1, 0.9)),
    across("salinity", "salinity ~ lagged_salinity + discharge", c(0.3, 0.6)),
    across("mcycle", "accel ~ bs(time, df=8)", c(0.25, 0.5, 0.75))
  ),
  nested = list(
    nested("engel", "food ~ income + I(income^2)", "food ~ income", 0.5),
    nested("salinity", "salinity ~ lagged_salinity + discharge + period", "salinity ~ lagged_salinity", 0.5),
    nested("uk_load", "demand ~ temperature + weekday", "demand ~ temperature", 0.9)
  )
), "tests/reference/quantile.json", auto_unbox = TRUE, digits = 13, null = "null", pretty = TRUE)
