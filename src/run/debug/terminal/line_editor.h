// Lines from standard input: with editing, history and completion if it is a terminal.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kloupe::debug {

class LineEditor {
public:
  using Completer =
      std::function<std::vector<std::string>(std::string_view before, std::string_view word)>;

  /// `interruption` is set by Ctrl-C.
  LineEditor(Completer completer, std::atomic<bool> &interruption);
  ~LineEditor();

  /// Nothing at the end of the input. Ctrl-C drops the line and asks again. Fails on input that
  /// is not lines of text. `isInList` changes the prompt.
  std::optional<std::string> read(bool isInList);
  bool isInteractive() const { return state != nullptr; }

private:
  struct State;
  std::optional<std::string> readPlain();

  std::atomic<bool> &interrupted;
  std::unique_ptr<State> state;
  std::deque<std::string> waiting; ///< Lines that end in CR alone come all at once.
};

} // namespace kloupe::debug
