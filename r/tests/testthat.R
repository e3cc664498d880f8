library(testthat)
library(skua)

test_check("skua")
