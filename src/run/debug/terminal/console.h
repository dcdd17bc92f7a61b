// What the terminal's commands share: the debugger, the screen, and gdb's ways of showing things.
#pragma once

#include "debug/debugger.h"
#include "debug/expression/format.h"
#include "debug/terminal/script.h"
#include "support/files.h"

namespace kloupe::debug {

class Console final : private Listener {
public:
  /// An expression that is shown at each stop.
  struct Display {
    size_t id;
    std::string expression;
    char format;

    /// "2: /x mask".
    std::string describe() const {
      return fmt::format("{}: {}{}", id, format ? fmt::format("/{} ", format) : "", expression);
    }
  };

  Console(std::unique_ptr<Target> target, engine::RunOptions options, Output &out);

  /// Writes a line. Control characters in it are escaped.
  template <typename... Args> void say(fmt::format_string<Args...> text, Args &&...args) {
    output(fmt::format(text, std::forward<Args>(args)...) + "\n");
  }
  void output(std::string_view text) override;
  /// Whether a write has failed, so that there is no point in going on.
  bool isBroken() const { return broken; }

  /// It also makes the commands of its breakpoints the next to run.
  void showStop(const Stop &stop, bool withInstruction = false);
  void showInstruction(const Symbols &symbols, const Instruction &instruction, bool isCurrent);
  /// "#1  blur (in=..., n=3) at blur.cl:12", for a frame of the selected work-item.
  std::string describeFrame(size_t level);
  /// The selected frame and its line.
  void showFrame();
  /// The lines from `first` up to and including `last`, as far as the file has them.
  void showLines(const SourceFile &file, uint32_t first, uint32_t last);
  void showValue(const Value &value, char format, std::string_view before = "");
  void showDisplay(const Display &display);
  ValueFormat format(char letter = 0) const { return {letter, elements}; }

private:
  void notice(const std::string &text) override { say("{}", text); }
  void found(const findings::Finding &finding) override;
  void bound(const Breakpoint &breakpoint) override;
  /// Says which launch and work-item this is, if they are not those of the last stop.
  bool announceFocus();

  void write(std::string_view text);

  Output &screen;
  bool broken = false;
  std::string lastFocus;
  std::pair<const Function *, size_t> lastFrame;

public:
  Debugger debugger;
  Script script;
  std::vector<Display> displays;
  size_t displayCount = 0;
  unsigned elements = ValueFormat().elements;
  /// Where `list` goes on; with `listsAround`, the line that it centres on.
  SourcePlace listing;
  bool listsAround = false;
  bool quitting = false;
  std::optional<int> exitStatus; ///< In place of the debugger's.
};

} // namespace kloupe::debug
