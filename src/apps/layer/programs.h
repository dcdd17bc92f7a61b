// Programs: their sources, and what each was built into.
#pragma once

#include "layer/link.h"
#include "layer/table.h"

#include <map>

namespace kloupe::layer {

/// A program as it was compiled or linked for one device.
class Build {
public:
  explicit Build(launch::Program built) : program(std::move(built)) {}
  ~Build();
  Build(const Build &) = delete;
  Build &operator=(const Build &) = delete;

  /// Tells kloupe that the program can now be launched.
  void announce();

  /// kloupe's last choice for a kernel.
  struct Choice {
    uint64_t generation = 0;
    protocol::Choice choice;
  };

  const launch::Program program;
  protocol::ProgramKey key;
  std::map<std::string, Choice> choices;
  std::map<std::string, std::vector<protocol::Parameter>> parameters;
  std::map<std::string, uint64_t> handedOver; ///< How many launches of each kernel.
  std::once_flag binarySent;

private:
  int announcer = 0; ///< The process that did so.
};

struct ProgramObject {
  using Handle = cl_program;
  static constexpr ObjectType type = ObjectType::Program;

  cl_program handle = nullptr;
  std::optional<std::string> source;
  /// For a program made from binaries: what they were once built from, where that is known.
  std::map<cl_device_id, launch::Program> origins;
  std::map<cl_device_id, std::shared_ptr<Build>> builds;
  /// The application's options, if the driver got others.
  std::optional<std::string> options;

  /// A sub-device gets any build. Null if there is none.
  std::shared_ptr<Build> buildFor(cl_device_id device) const;
  /// Empty if the driver gives none.
  std::vector<uint8_t> binaryFor(cl_device_id device) const;
};

void hookPrograms(cl_icd_dispatch &hooks);

} // namespace kloupe::layer
