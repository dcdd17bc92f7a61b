// CUDA's result codes. The driver API and the runtime API number them alike.
#pragma once

#include <cstdint>

namespace kloupe::cuda {

/// Only those that kloupe gives have a name here.
enum class Status : int32_t { // NOLINT(performance-enum-size): it is the API's type.
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NotInitialized = 3,
  InvalidConfiguration = 9,
  InvalidPitch = 12,
  InvalidSymbol = 13,
  InvalidChannelDescriptor = 20,
  InvalidDirection = 21,
  InvalidFilterSetting = 26,
  InvalidNormSetting = 27,
  DeviceUnavailable = 46,
  MissingConfiguration = 52,
  InvalidDeviceFunction = 98,
  NoDevice = 100,
  InvalidDevice = 101,
  InvalidImage = 200,
  InvalidContext = 201,
  NoBinaryForGpu = 209,
  UnsupportedLimit = 215,
  InvalidPtx = 218,
  FileNotFound = 301,
  InvalidHandle = 400,
  IllegalState = 401,
  NotFound = 500,
  IllegalAddress = 700,
  LaunchOutOfResources = 701,
  LaunchTimeout = 702,
  PeerAccessNotEnabled = 705,
  ContextIsDestroyed = 709,
  Assert = 710,
  HostMemoryAlreadyRegistered = 712,
  HostMemoryNotRegistered = 713,
  MisalignedAddress = 716,
  LaunchFailed = 719,
  CooperativeLaunchTooLarge = 720,
  NotSupported = 801,
  CaptureUnsupported = 900,
  CaptureInvalidated = 901,
  CaptureMerge = 902,
  CaptureUnmatched = 903,
  CaptureUnjoined = 904,
  CaptureIsolation = 905,
  CaptureImplicit = 906,
  CapturedEvent = 907,
  GraphUpdateFailure = 910,
  InvalidClusterSize = 912,
  Unknown = 999,
};

/// Each is null where that API has no such code.
struct StatusNames {
  const char *driver = nullptr;  ///< "CUDA_ERROR_INVALID_VALUE".
  const char *runtime = nullptr; ///< "cudaErrorInvalidValue".
  const char *meaning = nullptr; ///< "invalid argument". Never null for a code that has a name.
};

StatusNames namesOf(Status status);

} // namespace kloupe::cuda
