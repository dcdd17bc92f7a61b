// Plain data as bytes, between two processes of one build on one machine.
//
// A struct takes part by having a function `fields` that ties its members, in its own namespace. A
// class with an invariant has `toPlain` and `fromPlain` instead. A sink has put(data, size), and a
// source get(data, size). A count is only a claim: a sequence grows as its elements arrive.
#pragma once

#include "support/error.h"

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

namespace kloupe::wire {

template <typename T, template <typename...> typename Template> constexpr bool isA = false;
template <template <typename...> typename Template, typename... Parts>
constexpr bool isA<Template<Parts...>, Template> = true;

template <typename T> constexpr bool isSequence = isA<T, std::vector> || isA<T, std::basic_string>;
/// Without padding, so that equal values give equal bytes.
template <typename T> constexpr bool isFlat = std::has_unique_object_representations_v<T>;

template <typename Sink, typename T> void encode(Sink &sink, const T &value) {
  if constexpr (isSequence<T>) {
    encode(sink, uint64_t{value.size()});
    if constexpr (isFlat<typename T::value_type>)
      sink.put(value.data(), value.size() * sizeof(typename T::value_type));
    else
      for (const auto &element : value)
        encode(sink, element);
  } else if constexpr (isA<T, std::optional>) {
    encode(sink, value.has_value());
    if (value)
      encode(sink, *value);
  } else if constexpr (isA<T, std::variant>) {
    encode(sink, static_cast<uint8_t>(value.index()));
    std::visit([&](const auto &choice) { encode(sink, choice); }, value);
  } else if constexpr (requires { toPlain(value); }) {
    encode(sink, toPlain(value));
  } else if constexpr (isFlat<T>) {
    sink.put(&value, sizeof value);
  } else if constexpr (!std::is_empty_v<T>) {
    std::apply([&](const auto &...parts) { (encode(sink, parts), ...); },
               fields(const_cast<T &>(value)));
  }
}

template <typename Source, typename T> void decode(Source &source, T &value);

template <typename T, typename Source> T take(Source &source) {
  T value{};
  decode(source, value);
  return value;
}

template <size_t index = 0, typename Source, typename Variant>
void decodeChoice(Source &source, Variant &value, size_t wanted) {
  if constexpr (index == std::variant_size_v<Variant>)
    fail("a message is of unknown kind {}", wanted);
  else if (index == wanted)
    decode(source, value.template emplace<index>());
  else
    decodeChoice<index + 1>(source, value, wanted);
}

/// Receives a sixteenth of a long sequence before making room for all of it.
template <typename Source, typename T> void decodeFlat(Source &source, T &value, uint64_t count) {
  constexpr uint64_t bytesOnTrust = uint64_t{1} << 20;
  constexpr size_t size = sizeof(typename T::value_type);
  if (count > bytesOnTrust / size)
    decodeFlat(source, value, count / 16);
  const size_t received = value.size();
  value.resize(count);
  source.get(value.data() + received, (count - received) * size);
}

/// `value` must be as its default constructor leaves it.
template <typename Source, typename T> void decode(Source &source, T &value) {
  if constexpr (isSequence<T>) {
    const auto count = take<uint64_t>(source);
    if constexpr (isFlat<typename T::value_type>)
      decodeFlat(source, value, count);
    else
      while (value.size() < count)
        decode(source, value.emplace_back());
  } else if constexpr (isA<T, std::optional>) {
    if (take<bool>(source))
      decode(source, value.emplace());
  } else if constexpr (isA<T, std::variant>) {
    decodeChoice(source, value, take<uint8_t>(source));
  } else if constexpr (requires { toPlain(value); }) {
    fromPlain(value, take<std::remove_cvref_t<decltype(toPlain(value))>>(source));
  } else if constexpr (std::is_same_v<T, bool>) {
    value = take<uint8_t>(source) != 0;
  } else if constexpr (isFlat<T>) {
    source.get(&value, sizeof value);
  } else if constexpr (!std::is_empty_v<T>) {
    std::apply([&](auto &...parts) { (decode(source, parts), ...); }, fields(value));
  }
}

struct StringSink {
  std::string bytes;

  void put(const void *data, size_t size) { bytes.append(static_cast<const char *>(data), size); }
};

struct StringSource {
  std::string_view rest;

  void get(void *data, size_t size) {
    if (size > rest.size())
      fail("the data is cut short");
    rest.remove_prefix(rest.copy(static_cast<char *>(data), size));
  }
};

template <typename T> std::string toBytes(const T &value) {
  StringSink sink;
  encode(sink, value);
  return std::move(sink.bytes);
}

template <typename T> T fromBytes(std::string_view bytes) {
  StringSource source{bytes};
  return take<T>(source);
}

} // namespace kloupe::wire
