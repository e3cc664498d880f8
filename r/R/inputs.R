# R's values as the files and options that the library reads, and its CSV as data frames.

format_numbers <- function(x) .Call(C_format_numbers, as.double(x))

quote_cells <- function(x) {
  ifelse(is.na(x), "NA", paste0("\"", gsub("\"", "\"\"", enc2utf8(x), fixed = TRUE), "\""))
}

format_column <- function(x) {
  if (is.numeric(x) || is.logical(x) || inherits(x, "difftime")) {
    format_numbers(x)
  } else if (inherits(x, c("Date", "POSIXt"))) {
    quote_cells(format(x))
  } else {
    quote_cells(as.character(x))
  }
}

# A matrix column `y` becomes the columns y[1], y[2], ...
flatten_columns <- function(table) {
  expand <- function(column, name) {
    if (length(dim(column)) != 2) {
      return(stats::setNames(list(column), name))
    }
    stats::setNames(as.list(as.data.frame(column)), sprintf("%s[%d]", name, seq_len(ncol(column))))
  }
  do.call(c, unname(Map(expand, table, names(table))))
}

format_csv_lines <- function(columns) {
  do.call(paste, c(unname(lapply(columns, format_column)), sep = ","))
}

text_input <- function(name, lines) {
  list(name, charToRaw(paste0(enc2utf8(lines), "\n", collapse = "")))
}

# The library says what is wrong with a file that cannot be read, given no bytes.
file_input <- function(path) {
  path <- path.expand(path)
  readable <- utils::file_test("-f", path) && file.access(path, 4) == 0
  list(path, if (readable) readBin(path, "raw", file.size(path)))
}

is_string <- function(x) is.character(x) && length(x) == 1 && !is.na(x)

model_input <- function(model) {
  if (!is.character(model) || length(model) == 0 || anyNA(model)) {
    fail("argument", "`model` must be a file's name, a model's text or a skua_model")
  }
  if (length(model) == 1 && (file.exists(model) || !grepl("[{~\n]", model))) {
    file_input(model)
  } else {
    text_input("model.skua", model)
  }
}

table_input <- function(table, name) {
  if (is.null(table)) {
    return(NULL)
  }
  if (is_string(table)) {
    return(file_input(table))
  }
  if (!is.data.frame(table)) {
    fail("argument", sprintf("`%s` must be a data frame or a file's name", name))
  }
  columns <- flatten_columns(table)
  header <- paste(quote_cells(names(columns)), collapse = ",")
  text_input(paste0(name, ".csv"), c(header, format_csv_lines(columns)))
}

matrix_input <- function(matrix) {
  if (!is.null(matrix)) text_input("proposal.csv", format_csv_lines(as.data.frame(matrix)))
}

# list(a = 1, b = c(2, 3)) as c(a = 1, "b[1]" = 2, "b[2]" = 3).
flatten_assignments <- function(values) {
  if (is.null(names(values))) {
    return(unlist(values))
  }
  expand <- function(value, name) {
    if (is.matrix(value)) {
      name <- sprintf("%s[%d,%d]", name, row(value), col(value))
    } else if (length(value) != 1) {
      name <- sprintf("%s[%d]", name, seq_along(value))
    }
    stats::setNames(c(value), name)
  }
  unlist(unname(Map(expand, values, names(values))))
}

read_table <- function(...) {
  table <- utils::read.csv(..., check.names = FALSE, encoding = "UTF-8")
  is_dates <- function(x) is.character(x) && all(grepl("^[0-9]{4}-[0-9]{2}-[0-9]{2}$", x))
  dated <- vapply(table, is_dates, TRUE)
  table[dated] <- lapply(table[dated], as.Date)
  table
}
