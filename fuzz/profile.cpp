// A saved profile, from its text to its difference from an empty one.
#include "profile/difference.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) {
  const profile::Saved saved = profile::Saved::parse(input.text());
  const profile::Saved none;
  Output output("/dev/null");
  profile::Difference(none, saved, profile::Limit::parse("any")).writeText(output);
  profile::Difference(saved, saved, {}).writeText(output);
}
