# Writes kernel.json: R's densities, local regressions and loess fits on the shipped data.
# Run from the repository's root: Rscript tests/reference/kernel.R
suppressMessages({library(sm); library(jsonlite)})

rows <- function(name, keep = "") {
  table <- read.csv(file.path("flexreg_lab/datasets/data", paste0(name, ".csv")))
  if (keep == "") table else subset(table, eval(parse(text = keep)))
}
# Weights that Python can make too.
cycling <- function(n) 1 + (seq_len(n) - 1) %% 3
inside <- function(x) min(x) + diff(range(x)) * c(0, 0.13, 0.4, 0.55, 0.82, 1)

density_case <- function(name, keep, column) {
  x <- log(rows(name, keep)[[column]])
  at <- inside(x)
  h <- hnorm(x)
  fit <- sm.density(x, h = h, eval.points = at, display = "none", nbins = 0, se = TRUE)
  kernels <- c(epanechnikov = "epanechnikov", triangular = "triangular", box = "rectangular")
  list(
    data = name, keep = keep, column = column, at = at, normal = h,
    sj = bw.SJ(x, nb = 1e6, tol = 1e-9),
    ucv = suppressWarnings(bw.ucv(x, nb = 1e6, tol = 1e-9)),
    estimate = fit$estimate, lower = fit$lower, upper = fit$upper,
    # density() bins, so it is given a very fine grid.
    kernels = lapply(kernels, function(k) {
      approx(density(x, h, kernel = k, n = 2^18, old.coords = FALSE), xout = at)$y
    })
  )
}

plane_case <- function(name, keep, columns) {
  x <- log(as.matrix(rows(name, keep)[columns]))
  at <- apply(x, 2, inside)
  fit <- sm.density(x, h = hnorm(x), eval.points = at, eval.grid = FALSE, display = "none", nbins = 0)
  list(data = name, keep = keep, columns = columns, at = at, normal = hnorm(x), estimate = fit$estimate)
}

local_case <- function(name, keep, response, covariates, h, degree) {
  table <- rows(name, keep)
  x <- as.matrix(table[covariates])
  at <- x[round(seq(1, nrow(x), length = 6)), , drop = FALSE]
  options <- list(poly.index = degree)
  weights <- if (ncol(x) == 1) function(z) sm.weight(x[, 1], z[, 1], h, options = options) else
    function(z) sm.weight2(x, z, h, options = options)
  list(
    data = name, keep = keep, formula = paste(response, "~", paste(covariates, collapse = " + ")),
    bandwidth = h, degree = degree, at = as.data.frame(at),
    estimate = drop(weights(at) %*% table[[response]]),
    variance = rowSums(weights(at)^2), edf = sum(diag(weights(x)))
  )
}

loess_case <- function(name, keep, formula, span, degree, robust = FALSE, weighted = FALSE,
                       normalise = TRUE) {
  table <- rows(name, keep)
  table$w <- if (weighted) cycling(nrow(table)) else 1
  fit <- loess(
    as.formula(formula), table, weights = w, span = span, degree = degree, normalize = normalise,
    family = if (robust) "symmetric" else "gaussian", surface = "direct", statistics = "exact"
  )
  at <- as.data.frame(lapply(table[all.vars(as.formula(formula))[-1]], function(x) {
    c(inside(x), max(x) + 0.1 * diff(range(x)))
  }))
  found <- predict(fit, at, se = TRUE)
  list(
    data = name, keep = keep, formula = formula, span = span, degree = degree, robust = robust,
    weighted = weighted, normalise = normalise, at = at, estimate = unname(found$fit),
    se = unname(found$se.fit), edf = fit$trace.hat, residual_df = fit$one.delta, sigma = fit$s,
    t_df = found$df
  )
}

closed <- "zone == 1 & year == 1"
surface <- "score1 ~ longitude + latitude"
cases <- list(
  versions = list(R = as.character(getRversion()), sm = as.character(packageVersion("sm"))),
  densities = list(
    density_case("aircraft", "period == 3", "span"),
    density_case("aircraft", "period == 1", "weight"),
    density_case("aircraft", "", "speed"),
    density_case("engel", "", "income"),
    density_case("mackerel", "", "density")
  ),
  planes = list(
    plane_case("aircraft", "period == 3", c("span", "speed")),
    plane_case("engel", "", c("income", "food"))
  ),
  local = unlist(lapply(0:1, function(degree) list(
    local_case("reef", closed, "score1", "longitude", 0.1, degree),
    local_case("mcycle", "", "accel", "time", 1.5, degree),
    local_case("radiocarbon", "", "rc_age", "cal_age", 100, degree),
    local_case("reef", "", "score1", c("longitude", "latitude"), c(0.15, 0.1), degree)
  )), recursive = FALSE),
  loess = c(
    unlist(lapply(0:2, function(degree) list(
      loess_case("mcycle", "", "accel ~ time", 0.3, degree),
      loess_case("engel", "", "food ~ income", 0.75, degree),
      loess_case("reef", "", surface, 0.5, degree),
      loess_case("mcycle", "", "accel ~ time", 0.4, degree, robust = TRUE)
    )), recursive = FALSE),
    list(
      loess_case("engel", "", "food ~ income", 0.75, 2, robust = TRUE),
      loess_case("reef", "", surface, 0.75, 2, robust = TRUE),
      loess_case("reef", "", surface, 0.75, 2, normalise = FALSE),
      loess_case("mcycle", "", "accel ~ time", 2, 2),
      loess_case("reef", "", surface, 1.5, 1),
      loess_case("mcycle", "", "accel ~ time", 0.3, 2, weighted = TRUE)
    )
  )
)
write_json(cases, "tests/reference/kernel.json", digits = NA, auto_unbox = TRUE,
           dataframe = "columns", pretty = TRUE)
