#include "debug/terminal/line_editor.h"

#include "support/error.h"
#include "support/paths.h"
#include "support/terminal.h"
#include "support/text.h"

#include <histedit.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <filesystem>

#include <unistd.h>

namespace kloupe::debug {
namespace {

constexpr int historyLength = 1000;
constexpr size_t longestLine = 65536;

/// Up to and including the next LF. One byte at a time, since what follows may be the application's
/// to read.
std::string readToLineFeed() {
  std::string text;
  while (!text.ends_with('\n')) {
    char letter = 0;
    ssize_t count = ::read(STDIN_FILENO, &letter, 1);
    if (count == 0 || (count < 0 && errno != EINTR))
      break;
    if (text.size() > longestLine)
      fail("a line has more than {} bytes", longestLine);
    text.append(count > 0, letter);
  }
  return text;
}

} // namespace

struct LineEditor::State {
  explicit State(Completer source) : completer(std::move(source)) {
    std::setlocale(LC_CTYPE, "");
    editor = el_init("kloupe", stdin, stdout, stderr);
    history(past, &event, H_SETSIZE, historyLength);
    history(past, &event, H_SETUNIQUE, 1);
    history(past, &event, H_LOAD, file.c_str());
    el_set(editor, EL_CLIENTDATA, this);
    el_set(editor, EL_PROMPT, prompt);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_HIST, history, past);
    el_set(editor, EL_ADDFN, "complete", "Complete the word", onTab);
    el_set(editor, EL_BIND, "^I", "complete", nullptr);
    el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
    el_source(editor, nullptr);
  }

  ~State() {
    std::error_code ignored;
    std::filesystem::create_directories(cachePath(""), ignored);
    history(past, &event, H_SAVE, file.c_str());
    el_end(editor);
    history_end(past);
  }

  static char *prompt(EditLine *editor) {
    State *self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return self->promptText.data();
  }

  static unsigned char onTab(EditLine *editor, int) {
    State *self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    std::string_view line(el_line(editor)->buffer, el_line(editor)->cursor);
    // A word may hold the dot of a file's name or the dash of a command, or else follow one.
    for (std::string_view separators : {" \t(,:[*&+/=", " \t(,:[*&+/=.->"}) {
      size_t start = line.find_last_of(separators) + 1;
      std::vector<std::string> words = self->completer(line.substr(0, start), line.substr(start));
      if (!words.empty())
        return self->offer(words, line.size() - start);
    }
    return CC_ERROR;
  }

  unsigned char offer(const std::vector<std::string> &words, size_t typed) const {
    std::string common(words.front().begin(),
                       std::ranges::mismatch(words.front(), words.back()).in1);
    if (common.size() > typed) {
      el_insertstr(editor, common.c_str() + typed);
      return CC_REFRESH;
    }
    std::printf("\n%s\n", printable(join(words, "  ")).c_str());
    return CC_REDISPLAY;
  }

  Completer completer;
  std::string promptText;
  std::string file = cachePath("history");
  EditLine *editor = nullptr;
  History *past = history_init();
  HistEvent event{};
};

LineEditor::LineEditor(Completer completer, std::atomic<bool> &interruption)
    : interrupted(interruption) {
  if (isTerminal(STDIN_FILENO) && isTerminal(STDOUT_FILENO))
    state = std::make_unique<State>(std::move(completer));
}

LineEditor::~LineEditor() = default;

std::optional<std::string> LineEditor::readPlain() {
  if (waiting.empty()) {
    std::string text = readToLineFeed();
    if (text.empty())
      return std::nullopt;
    for (std::string_view line : split(trim(plainText(text)), '\r'))
      waiting.emplace_back(line);
  }
  std::string line = std::move(waiting.front());
  waiting.pop_front();
  return line;
}

std::optional<std::string> LineEditor::read(bool isInList) {
  if (!state)
    return withContext("standard input", [&] { return readPlain(); });
  state->promptText = isInList ? "> " : "(kloupe) ";
  while (true) {
    int length = 0;
    interrupted = false;
    const char *text = el_gets(state->editor, &length);
    if (text) {
      std::string line(trim(text));
      if (!line.empty())
        history(state->past, &state->event, H_ENTER, line.c_str());
      return line;
    }
    // In a search of the history, libedit takes an interrupt for the end of the input.
    bool goesOn = interrupted || (length < 0 && errno == EINTR);
    std::puts(goesOn ? "" : "quit");
    if (!goesOn)
      return std::nullopt;
  }
}

} // namespace kloupe::debug
