// A command is one file in commands/: a class that declares its arguments and runs, and a
// Registration. Parsing, help, the man page and shell completion all come from the declarations.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace kloupe::cli {

/// Exit statuses. An Error that leaves a command gives `unusable`.
namespace status {
constexpr int ok = 0;
constexpr int found = 1;
constexpr int unusable = 2;
} // namespace status

struct ArgumentSpec {
  /// A bool is a flag. A vector takes the option many times, or many positional values.
  using Target = std::variant<bool *, std::string *, std::vector<std::string> *,
                              std::optional<uint64_t> *, std::optional<double> *>;

  std::string names; ///< "FILE", "--kernel" or "-o,--output".
  std::string valueName;
  std::string help;
  Target target;
  bool isRequired = false;
  std::vector<std::string> choices;

  ArgumentSpec &required(bool yes = true) {
    isRequired = yes;
    return *this;
  }
  ArgumentSpec &oneOf(std::vector<std::string> allowed) {
    choices = std::move(allowed);
    return *this;
  }
  bool isPositional() const { return !names.starts_with('-'); }
};

struct Arguments {
  /// Required, unless followed by .required(false).
  ArgumentSpec &positional(std::string name, ArgumentSpec::Target target, std::string help);
  ArgumentSpec &option(std::string names, std::string valueName, ArgumentSpec::Target target,
                       std::string help);
  ArgumentSpec &flag(std::string names, bool *target, std::string help);
  ArgumentSpec &json(bool *target);
  /// -o, for a result that otherwise goes to standard output.
  ArgumentSpec &output(std::string *target);

  std::vector<ArgumentSpec> specs;
  /// If set, receives everything after "--", untouched: an application and its arguments.
  std::vector<std::string> *application = nullptr;
};

class Command {
public:
  virtual ~Command() = default;
  virtual void declare(Arguments &arguments) = 0;
  /// Returns the exit status.
  virtual int run() = 0;
};

/// The sections of the help, in order.
enum class Group : uint8_t { Read, Write, Run, Host, Setup };

struct CommandInfo {
  std::string name;
  Group group;
  std::string summary; ///< One line, with no full stop.
  std::string example; ///< A whole command line.
  std::unique_ptr<Command> (*make)() = nullptr;
};

/// By group, then by name.
const std::vector<CommandInfo> &allCommands();
void registerCommand(CommandInfo info);

template <typename Concrete> struct Registration {
  Registration(const char *name, Group group, const char *summary, const char *example) {
    registerCommand({name, group, summary, example,
                     []() -> std::unique_ptr<Command> { return std::make_unique<Concrete>(); }});
  }
};

} // namespace kloupe::cli
