# Each language's folder, with letters that show it may be in use. They are tried in this order; the last is the default.
zh: "[\u3400-\u9fff]"
en: "[a-z]{2}"
