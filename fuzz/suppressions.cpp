// A suppressions file, from its text to matching a finding.
#include "findings/findings.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) {
  findings::Suppressions rules;
  rules.parse(input.text(), "rules");
  rules.suppresses({.kernel = "blur", .stack = {{"sample", "include/filters.h", 12}}});
}
