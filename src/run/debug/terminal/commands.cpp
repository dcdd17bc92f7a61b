// Finding a command by any unambiguous start of its name, help, and completion.
#include "debug/terminal/commands.h"

#include "debug/expression/evaluate.h"
#include "debug/expression/tokens.h"
#include "support/text.h"

#include <algorithm>
#include <cctype>
#include <set>

namespace kloupe::debug {
namespace {

constexpr std::string_view expressionHelp =
    R"(Expressions are OpenCL C: operators, casts, vector literals, swizzles, members, pointers into any
address space, sizeof and assignments. As in gdb, `p[0]@8` is eight elements and `$1` a value printed
earlier. A value that was never set shows as <unset>, and so does what is computed from it.
Macros are expanded, unless they use #, ## or '...', or the program defines them in several ways.
Functions: the work-item functions (get_global_id...), convert_TYPE, as_TYPE, abs, min, max, clamp,
mad, mix, any, all, dot, length, distance, isnan, isinf, isfinite, fabs, floor, ceil, round, trunc,
sqrt, rsqrt, exp, exp2, log, log2, sin, cos, tan, pow, fmod, fmin, fmax and atan2.
Images: *image or image[y][x], read_imagef, read_imagei, read_imageui and get_image_width and its kin.
The program's own OpenCL C functions can be called too. They run on a copy of memory.
Compiled code: registers (%r5, v3, s[4:5], exec), arg0..., lds, $pc, $lane, threadIdx and its kin.
`set $name = VALUE` makes a variable of your own.)";

void help(Console &console, std::string_view topic);

void echo(Console &console, std::string_view text) {
  std::string result;
  for (size_t at = 0; at < text.size(); ++at)
    result += text[at] == '\\' && at + 1 < text.size() ? unescaped(text[++at]) : text[at];
  console.output(result);
}

void source(Console &console, std::string_view path) {
  if (path.empty())
    fail("expected the name of a file of commands");
  console.script.source(std::string(path.starts_with('"') ? takeWord(path) : path));
}

void shell(Console &, std::string_view command) {
  if (command.empty())
    fail("expected a command for the shell");
  // NOLINTNEXTLINE(bugprone-command-processor): running the user's words in a shell is the purpose.
  if (const int status = std::system(std::string(command).c_str()); status != 0)
    fail("the command {}", ExitStatus::fromWait(status).describe());
}

void quit(Console &console, std::string_view status) {
  if (!status.empty())
    console.exitStatus = static_cast<uint8_t>(parseNumber(status));
  console.quitting = true;
}

constexpr TerminalCommand general[] = {
    {"help", "h", "[COMMAND | expressions]", "List the commands, or explain one", help},
    {"echo", "", "TEXT", "Print the text; \\n ends a line", echo},
    {"source", "", "FILE", "Run the commands in a file", source},
    {"shell", "", "COMMAND", "Run a command of the shell; so does !COMMAND", shell},
    {"quit", "q,exit", "[STATUS]", "Leave the debugger, and kill the application", quit}};

struct Section {
  std::string_view title;
  std::span<const TerminalCommand> commands;
};

std::array<Section, 7> sections() {
  return {{{"Running", runningCommands()},
           {"Breakpoints", breakpointCommands()},
           {"Stack and source", stackCommands()},
           {"Data", dataCommands()},
           {"Work-items and memory", workItemCommands()},
           {"PTX and machine code", codeCommands()},
           {"General", general}}};
}

std::vector<const TerminalCommand *> allCommands() {
  std::vector<const TerminalCommand *> all;
  for (const Section &section : sections())
    for (const TerminalCommand &command : section.commands)
      all.push_back(&command);
  return all;
}

/// The words that come after `start` in the names of commands.
std::set<std::string> wordsAfter(const std::string &start) {
  std::set<std::string> words;
  for (const TerminalCommand *command : allCommands())
    if (command->name.starts_with(start))
      words.emplace(split(command->name.substr(start.size()), ' ').front());
  return words;
}

const TerminalCommand *named(const std::string &name) {
  for (const TerminalCommand *command : allCommands())
    if (command->name == name || std::ranges::count(split(command->aliases, ','), name) != 0)
      return command;
  return nullptr;
}

std::string_view takeName(std::string_view &line) {
  line = trim(line);
  auto isLetter = [](unsigned char letter) {
    return std::isalnum(letter) || letter == '-' || letter == '_';
  };
  std::string_view word = line.substr(0, std::ranges::find_if_not(line, isLetter) - line.begin());
  line = trim(line.substr(word.size()));
  return word;
}

/// The whole word that `typed` is the start of, among those that may follow `start`.
std::string expand(const std::string &start, std::string_view typed) {
  if (typed.empty() && start.empty())
    fail("a command starts with a word; try 'help'");
  std::set<std::string> words = wordsAfter(start);
  if (words.contains(std::string(typed)) || (!typed.empty() && named(start + std::string(typed))))
    return std::string(typed);
  if (start.empty() && typed == "i")
    return "info";
  std::vector<std::string> matches;
  std::ranges::copy_if(words, std::back_inserter(matches),
                       [&](const std::string &word) { return word.starts_with(typed); });
  if (matches.size() == 1)
    return matches.front();
  if (!matches.empty())
    fail("'{}' could be {}", trim(start + std::string(typed)), join(matches, ", "));
  std::optional<std::string> nearest =
      nearestSpelling(typed, std::vector(words.begin(), words.end()));
  fail("there is no command '{}{}'; {}", start, typed,
       nearest ? fmt::format("did you mean '{}{}'?", start, *nearest) : "try 'help'");
}

/// Takes the command's name off `line`.
const TerminalCommand &takeCommand(std::string_view &line) {
  std::string first = expand("", takeName(line));
  if (const TerminalCommand *command = named(first))
    return *command;
  return *named(first + " " + expand(first + " ", takeName(line)));
}

void help(Console &console, std::string_view topic) {
  if (topic == "expressions")
    return console.say("{}", expressionHelp);
  auto summarize = [&](const TerminalCommand &command) {
    console.say("  {:<18}{}", command.name, split(command.help, '\n').front());
  };
  if (topic == "info") {
    for (const TerminalCommand *command : allCommands())
      if (command->name.starts_with("info "))
        summarize(*command);
    return;
  }
  if (!topic.empty()) {
    const TerminalCommand &command = takeCommand(topic);
    console.say("Usage: {}\n{}", trim(fmt::format("{} {}", command.name, command.usage)),
                command.help);
    if (!command.aliases.empty())
      console.say("Also: {}", command.aliases);
    return;
  }
  for (const Section &section : sections()) {
    console.say("{}:", section.title);
    std::ranges::for_each(section.commands, summarize);
  }
  console.say(
      "Any unambiguous start of a name will do. See also 'help COMMAND' and 'help expressions'.");
}

void addMembers(Console &console, std::string_view before, std::set<std::string> &words) {
  std::string_view owner = before.substr(0, before.size() - (before.ends_with('.') ? 1 : 2));
  owner.remove_prefix(owner.find_last_of(" (,+*/=<&|") + 1);
  const Type *type = evaluate(owner, *console.debugger.context()).type;
  type = type->isPointer() ? type->element : type;
  if (type->isRecord())
    for (const Member &member : *type->members)
      words.insert(member.name);
}

void addSymbols(Console &console, std::set<std::string> &words) {
  for (const Function *function : console.debugger.functions())
    words.insert(function->name);
  for (const SourceFile *file : console.debugger.sources())
    words.insert(file->name.substr(file->name.rfind('/') + 1));
  if (!console.debugger.isStopped())
    return;
  FrameView view = console.debugger.view();
  for (const auto &list : {view.arguments(), view.locals(), view.globals(), view.registers()})
    for (const NamedValue &each : list)
      words.insert(each.variable->name);
}

} // namespace

std::string execute(Console &console, std::string_view line) {
  line = trim(line);
  if (line.empty() || line.starts_with('#'))
    return {};
  if (line.starts_with('!')) {
    shell(console, trim(line.substr(1)));
    return {};
  }
  std::string_view arguments = line;
  const TerminalCommand &command = takeCommand(arguments);
  command.run(console, arguments);
  if (command.usage.empty() && !arguments.empty())
    console.say("('{}' takes no arguments, so '{}' was ignored.)", command.name, arguments);
  return std::string(!command.repeats ? "" : command.name == "list" ? command.name : line);
}

std::vector<std::string> completions(Console &console, std::string_view before,
                                     std::string_view word) {
  std::set<std::string> words;
  try {
    std::string_view rest = before;
    std::string first = trim(before).empty() ? "" : expand("", takeName(rest));
    if (first.empty() || (first == "help" && rest.empty()))
      words = wordsAfter("");
    else if (!named(first) && rest.empty())
      words = wordsAfter(first + " ");
    else if (before.ends_with('.') || before.ends_with("->"))
      addMembers(console, before, words);
    else
      addSymbols(console, words);
  } catch (const Error &) {
    return {}; // What has been typed so far leads nowhere.
  }
  std::erase_if(words, [&](const std::string &each) { return !each.starts_with(word); });
  return {words.begin(), words.end()};
}

} // namespace kloupe::debug
