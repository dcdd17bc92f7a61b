// What expressions see with no kernel running: names, types and constants, but no memory.
#pragma once

#include "debug/symbols.h"

namespace kloupe::debug {

constexpr std::string_view notStopped = "no kernel is stopped; set a breakpoint and use 'run'";

/// Each variable gets a made-up address, so an expression can be evaluated as far as a part of one.
class StaticView final : public Context {
public:
  struct Part {
    const Variable *variable;
    uint64_t offset;
  };

  /// With no site, only the program's own variables are in scope.
  explicit StaticView(Symbols &program, const Site *at = nullptr, UserValues *values = nullptr)
      : symbols(program), site(at), user(values) {}

  Types &types() override { return symbols.types; }
  const Macros &macros() override { return symbols.macros; }
  std::optional<Value> lookUp(const std::string &name) override;
  Geometry geometry() override;
  void read(uint64_t address, std::span<uint8_t> bytes, std::span<uint8_t> unset) override;
  void write(uint64_t address, std::span<const uint8_t> bytes) override;
  std::string describe(uint64_t) override { return {}; }
  UserValues *userValues(bool) override { return user; }

  /// Whether an address has been made up, so that a result may depend on it.
  bool sawVariables() const { return !seen.empty(); }
  /// Where a value is, if all of it is inside one variable.
  std::optional<Part> locate(const Value &value) const;

private:
  Symbols &symbols;
  const Site *site;
  UserValues *user;
  std::vector<const Variable *> seen;
};

} // namespace kloupe::debug
