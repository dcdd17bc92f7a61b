// Reading and writing files. Paths are plain strings, since <filesystem> is slow to compile.
#pragma once

#include "support/bytes.h"

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace kloupe {

/// The whole file, mapped where possible. "-" is standard input.
Bytes readFile(const std::string &path);

/// Writes the file whole or not at all.
void writeFile(const std::string &path, std::string_view contents, bool executable = false);

/// Makes the folder and any missing parents.
void makeFolder(const std::string &path);

/// Buffered output to a file, or to standard output when the path is empty or "-".
/// A file appears only on commit(); until then any earlier file of that name is untouched.
class Output {
public:
  explicit Output(std::string path = {}, bool executable = false);
  ~Output();
  Output(const Output &) = delete;
  Output &operator=(const Output &) = delete;

  void write(std::string_view text) {
    if (text.size() >= chunk)
      return writeThrough(text);
    buffer.append(text);
    flushIfFull();
  }
  template <typename... Args> void print(fmt::format_string<Args...> text, Args &&...args) {
    printArguments(text, fmt::make_format_args(args...));
  }
  void flush();
  /// Must be called last. Reports a full disk.
  void commit();
  /// Whether this is a terminal whose user has not turned colour off.
  bool colour() const;

private:
  static constexpr size_t chunk = size_t{64} << 10;

  void flushIfFull() {
    if (buffer.size() >= chunk)
      flush();
  }
  void printArguments(fmt::string_view text, fmt::format_args arguments);
  void writeThrough(std::string_view text);
  void send(std::string_view text);

  std::string target;
  std::string temporary; ///< Empty when writing in place, or after commit().
  std::string buffer;
  int descriptor = -1;
};

/// A private folder that is removed with everything in it.
class TemporaryFolder {
public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder &) = delete;
  TemporaryFolder &operator=(const TemporaryFolder &) = delete;

  const std::string &path() const { return folder; }
  std::string file(std::string_view name) const { return folder + "/" + std::string(name); }

private:
  std::string folder;
};

} // namespace kloupe
