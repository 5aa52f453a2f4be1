kernel void take_turn(global int *turns, int who, int loops) {
  volatile float value = 0;
  turns[1 + atomic_inc(turns)] = who;
  for (int n = 0; n < loops; n++) value += 1;
}
