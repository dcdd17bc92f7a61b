#include "device/run.h"

#include "support/text.h"

namespace kloupe::engine {

Checks Checks::parse(std::string_view list) {
  Checks checks{false, false, false, false};
  for (const std::string_view piece : split(list, ',')) {
    const std::string_view name = trim(piece);
    if (name == "all")
      checks.memory = checks.races = checks.uninitialized = true;
    else if (name == "memory")
      checks.memory = true;
    else if (name == "races")
      checks.races = true;
    else if (name == "uninitialized")
      checks.uninitialized = true;
    else if (name == "same-value-races")
      checks.races = checks.sameValueRaces = true;
    else if (name == "nan")
      checks.nan = true;
    else if (name != "none")
      fail("there is no check '{}'; give all, none, or a list of memory, races, uninitialized, "
           "same-value-races and nan",
           name);
  }
  return checks;
}

} // namespace kloupe::engine
