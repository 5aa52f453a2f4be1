// Records the order in which launches start, and then stays busy for `loops` iterations.
// turns[0] counts the launches, and the following elements receive their ids.
kernel void take_turn(global int *turns, int launch_id, int loops) {
  volatile float value = 0;
  turns[1 + atomic_inc(turns)] = launch_id;
  for (int n = 0; n < loops; n++) value += 1;
}
