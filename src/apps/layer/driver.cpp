#include "layer/driver.h"

namespace kloupe::layer {

cl_icd_dispatch driver;

cl_int answerQuery(const void *answer, size_t answerSize, size_t room, void *value,
                   size_t *sizeReturned) {
  if (value && room < answerSize)
    return CL_INVALID_VALUE;
  if (value)
    std::memcpy(value, answer, answerSize);
  if (sizeReturned)
    *sizeReturned = answerSize;
  return CL_SUCCESS;
}

} // namespace kloupe::layer
