// A breakpoint: what the user asked for, where that is in each program, and whether it applies.
#pragma once

#include "debug/execution.h"
#include "debug/expression/message.h"
#include "debug/expression/syntax.h"
#include "debug/location.h"

namespace kloupe::debug {

/// Which hits stop: "5" or "==5", ">5", ">=5", "<5", "<=5", or "%5" for every fifth.
struct HitRule {
  static HitRule parse(std::string_view text);
  bool admits(uint64_t hit) const;

  std::string comparison = ">";
  uint64_t count = 0;
};

/// "5", "5,2" or "(5, 2)": a global id, or its first coordinates.
std::vector<uint64_t> parseCoordinates(std::string_view text);

struct BreakpointRequest {
  Location location;
  std::string kernel; ///< A name or a glob.
  std::optional<uint64_t> launch;
  std::vector<uint64_t> workItem;
  std::string condition;
  HitRule hits;
  std::optional<Message> log; ///< Printed instead of stopping.
  bool temporary = false;
};

class Breakpoint {
public:
  /// Where it is in one program.
  struct Binding {
    Program *program = nullptr;
    std::vector<uint32_t> sites; ///< In order; never empty.
    std::optional<Expression> condition;
    std::string conditionError;
    bool isEntry = false;
  };

  enum class Verdict : uint8_t { No, Yes, Unset };
  struct Outcome {
    Verdict verdict = Verdict::No;
    unsigned item = 0; ///< In a wave, the first lane to which it applies.
  };

  Breakpoint(int number, BreakpointRequest asked) : id(number), request(std::move(asked)) {}

  /// Looks for the place in this program, and returns whether it is there.
  bool bind(Program &program);
  /// Whether the kernel can reach it, whatever the launch's number.
  bool concerns(const Program &program, const std::string &kernelName) const;
  /// The binding that applies to this launch, or null.
  const Binding *bindingFor(const Program &program, const launch::Launch &launch) const;
  /// Whether it applies to the event. Fails if the condition cannot be evaluated.
  Outcome test(const Event &event, Execution &execution) const;
  /// "blur.cl:12", as far as it is bound; otherwise what was asked for.
  std::string place() const;
  /// The same as data; no file if it is not bound.
  SourcePlace boundPlace() const;

  int id;
  BreakpointRequest request;
  bool enabled = true;
  uint64_t hits = 0;
  std::vector<Binding> bindings;
  std::string whyUnbound; ///< From the program that came closest.
  bool wasArmed = false;  ///< A launch that could reach it has run.
  bool reportedUnset = false;

private:
  Verdict test(const Binding &binding, unsigned item, Execution &execution) const;

  bool cameClose = false;
};

} // namespace kloupe::debug
