// Runs FFTs with clFFT, which generates its kernels to fit the device's limits. The launches do
// not depend on the buffer's contents.
#define CL_TARGET_OPENCL_VERSION 120
#include <clFFT.h>

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL))
    return 2;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_mem data = clCreateBuffer(context, CL_MEM_READ_WRITE, 8 << 20, NULL, NULL);
  clfftSetupData setup;
  clfftInitSetupData(&setup);
  clfftSetup(&setup);
  size_t lengths[][2] = {{64, 1}, {1000, 1}, {4096, 1}, {65536, 1}, {256, 120}};
  for (int n = 0; n < 5; n++) {
    clfftPlanHandle plan;
    clfftCreateDefaultPlan(&plan, context, lengths[n][1] > 1 ? CLFFT_2D : CLFFT_1D, lengths[n]);
    clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &queue, 0, NULL, NULL, &data, NULL, NULL);
    clFinish(queue);
  }
  return clfftTeardown();
}
