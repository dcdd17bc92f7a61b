// A value in a launch file that knows where it is, so that every complaint names its place.
#pragma once

#include "launch/names.h"
#include "launch/scalar.h"
#include "support/error.h"

#include <nlohmann/json_fwd.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace kloupe::launch {

class Node {
public:
  /// Paths in the text are relative to `folder`.
  static Node parse(std::string_view text, std::string folder);

  template <typename... Args>
  [[noreturn]] void reject(fmt::format_string<Args...> message, Args &&...args) const {
    rejectWith(fmt::format(message, std::forward<Args>(args)...));
  }

  bool isNull() const;
  bool isString() const;
  bool isList() const;

  /// Requires an object with no other keys. "comment" is allowed everywhere.
  void allowKeys(const std::vector<std::string> &keys) const;
  bool has(const std::string &key) const;
  /// A member that is there and not null.
  std::optional<Node> find(const std::string &key) const;
  Node require(const std::string &key) const;

  size_t length() const;
  Node at(size_t index) const;
  std::vector<Node> items() const;

  std::string text() const;
  std::vector<std::string> texts() const;
  bool boolean() const;
  uint64_t count(uint64_t least = 0) const;
  double number() const;
  /// The bits of a number that is written as an integer, or as a "0x" string.
  std::optional<uint64_t> integerBits() const;
  /// Stores this number, which must fit the type.
  void store(Scalar scalar, uint8_t *bytes) const;
  ElementType elementType() const;
  const std::string &folder() const;
  /// "args[2].count".
  std::string place() const;

  template <typename Enum> Enum choice() const {
    std::vector<std::string> names;
    for (const Named<Enum> &entry : namesOf<Enum>())
      names.emplace_back(entry.name);
    return namesOf<Enum>()[indexAmong(names)].value;
  }

private:
  struct Document;

  Node(std::shared_ptr<const Document> owner, const nlohmann::json &json, std::string way,
       std::optional<size_t> position = {});
  [[noreturn]] void rejectWith(const std::string &message) const;
  [[noreturn]] void expected(std::string_view what) const;
  size_t indexAmong(const std::vector<std::string> &names) const;

  std::shared_ptr<const Document> document;
  const nlohmann::json *value;
  std::string path;
  /// Kept apart from the list's `path`, so that reading a million numbers formats nothing.
  std::optional<size_t> indexInList;
};

} // namespace kloupe::launch
