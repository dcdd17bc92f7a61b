// The "tensor_map" of an argument in a launch file.
#pragma once

#include "launch/file/node.h"
#include "launch/tensor_map.h"

namespace kloupe::launch {

/// `element` is that of the tensor's buffer.
TensorMap readTensorMap(const Node &node, uint64_t address, Scalar element);

/// What readTensorMap makes the same map of. The map must have no fault.
nlohmann::ordered_json describeTensorMap(const TensorMap &map);

} // namespace kloupe::launch
