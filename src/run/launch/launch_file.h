// The launch file: one Launch as JSON, with the files it names. docs/reference/launch-file.md is
// the reference.
#pragma once

#include "launch/launch.h"

#include <string>
#include <string_view>

namespace kloupe::launch {

class ContentStore;

constexpr unsigned launchFileVersion = 2;
/// The file that a program's binary is written to if it has no name.
constexpr const char *unnamedBinary = "program.bin";

/// The bytes that a launch file may ask for without a file to back them: 1024 MiB, or as
/// KLOUPE_MAX_MEMORY_MIB says.
uint64_t memoryLimit();

/// Reads a launch file, a folder that holds `launch.json`, or standard input ("-"), and every file
/// that it names. Errors give the file and the place in it, such as `args[2].count`.
Launch readLaunchFile(const std::string &path);

/// The same, with every check, but the bytes of memory and outputs and the texts of sources are
/// left empty.
Launch readLaunchOutline(const std::string &path);

/// The total size of the files that the launch names. Zero if `path` is a stream, which this would
/// use up.
uint64_t bytesInFiles(const std::string &path);

/// Whether the launch says what it should leave in its memory, as a capture does.
bool hasOutputs(const Launch &launch);

/// As readLaunchFile, for text in hand. Paths are relative to `folder`.
Launch parseLaunchFile(std::string_view text, const std::string &folder);

/// Writes `folder`/launch.json and the files that it names; the JSON comes last. Uninitialized
/// bytes take no room if they are all zero. Launches written through one `store` share equal files.
void writeLaunchFile(const Launch &launch, const std::string &folder);
void writeLaunchFile(const Launch &launch, const std::string &folder, ContentStore &store);

/// Writes what each buffer and image argument shows to `folder`/argN.bin.
void writeArgumentFiles(const Launch &launch, const std::string &folder);

} // namespace kloupe::launch
