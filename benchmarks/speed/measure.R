# Times one peer for harness.py, which leaves `job` and `data` in the working folder.
job <- jsonlite::fromJSON("job")
values <- readBin("data", "double", job$rows * length(job$names))
data <- setNames(as.data.frame(matrix(values, job$rows)), job$names)
rm(values)
suppressMessages(invisible(eval(parse(text = job$setup))))

.call <- parse(text = job$fit)
.timed <- function() {
  start <- Sys.time()
  fit <<- eval(.call, globalenv())
  as.numeric(Sys.time() - start, units = "secs")
}
.before <- sum(gc(reset = TRUE)[, 2])
.first <- .timed()
.peak <- sum(gc()[, 6]) - .before
.times <- if (.first > 5 * job$seconds) .first else numeric()
while (sum(.times) < job$seconds && length(.times) < job$runs) .times <- c(.times, .timed())
writeBin(c(median(.times), .peak, as.numeric(eval(parse(text = job$answer)))), "result")
