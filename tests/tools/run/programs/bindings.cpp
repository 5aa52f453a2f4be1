// Makes the same invalid call from two places, through OpenCL's C++ bindings.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

int main() {
  cl::Context context(CL_DEVICE_TYPE_ALL);
  cl::Buffer first(context, 0, 0);
  cl::Buffer second(context, 0, 0);
}
