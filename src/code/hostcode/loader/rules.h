// The rules of each loader, and how they report. Private to this folder.
#pragma once

#include "formats/host/pe.h"
#include "model/problem.h"
#include "support/diagnostics.h"

namespace kloupe::hostcode {

/// A field of a header: its name, its place in the file and its value.
using Field = formats::host::PeField;

struct Verdict {
  Diagnostics diagnostics;
  std::vector<model::Problem> problems;

  /// Reads "FIELD is VALUE, but `why`; `fix`". `owner` is the section or segment, if any.
  void reject(std::string_view kind, const Field &field, std::string_view why, std::string_view fix,
              std::string_view owner = {});
  void warn(const Field &field, std::string_view why, std::string_view fix,
            std::string_view owner = {}) const;
};

void checkPe(const Bytes &file, std::string_view path, Verdict &verdict);
/// The tables that the loader reads once the image is mapped.
void checkPeTables(const Bytes &file, const formats::host::PeHeaders &headers, Verdict &verdict);
void checkElf(const Bytes &file, Verdict &verdict);

/// Why the kernel could not start this interpreter; empty if it could.
std::string whyNotRunnable(const std::string &path);

} // namespace kloupe::hostcode
