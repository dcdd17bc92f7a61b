#include "support/error.h"

#include <cerrno>
#include <system_error>

namespace kloupe {

void failWithErrno(std::string_view action) {
  fail("{}: {}", action, std::generic_category().message(errno));
}

} // namespace kloupe
