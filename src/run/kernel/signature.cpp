#include "kernel/signature.h"

#include "support/text.h"

namespace kloupe::engine {

std::string_view nameOf(Space space) {
  constexpr std::string_view names[] = {"private", "global", "constant", "local"};
  return names[static_cast<size_t>(space)];
}

std::string Signature::describe() const {
  std::vector<std::string> declarations;
  for (const Parameter &parameter : parameters)
    declarations.push_back(parameter.declaration);
  return fmt::format("{}({})", name, join(declarations, ", "));
}

} // namespace kloupe::engine
