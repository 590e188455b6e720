collect_ignore = ["alternatives"]  # students' answers, which the tests run when they need them
