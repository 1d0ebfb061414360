/* Three devices in a row, 2.5 apart, find their distance to the first. */
#include <stdio.h>
#include <stdlib.h>

#include <shoal/shoal.h>

enum { COUNT = 3 };

static void check(shoal_status status) {
  if (status == SHOAL_OK) return;
  fputs(shoal_last_error()->text, stderr);
  exit(1);
}

static void transmit(const shoal_device* from, shoal_device* to, double time) {
  const void* bytes = NULL;
  size_t size = 0;
  check(shoal_device_message(from, &bytes, &size));
  /* A real radio also brings messages for which this gives SHOAL_DROPPED, and its host goes on. */
  check(shoal_device_receive(to, bytes, size, time, 2.5, NULL));
}

int main(void) {
  shoal_program* program = NULL;
  check(shoal_program_compile("gradient(sense(\"source\", false))", "gradient.agg", NULL, &program));

  shoal_device* devices[COUNT];
  for (int i = 0; i < COUNT; ++i) check(shoal_device_new(program, i, NULL, 0, &devices[i]));
  shoal_program_free(program);

  shoal_value* yes = NULL;
  check(shoal_value_from_bool(true, &yes));
  check(shoal_device_set_sensor(devices[0], "source", yes));
  shoal_value_free(yes);

  for (int second = 0; second < 5; ++second) {
    for (int i = 0; i < COUNT; ++i) check(shoal_device_run(devices[i], second));
    for (int i = 0; i + 1 < COUNT; ++i) {
      transmit(devices[i], devices[i + 1], second);
      transmit(devices[i + 1], devices[i], second);
    }
  }

  for (int i = 0; i < COUNT; ++i) {
    shoal_value* result = NULL;
    double distance = 0;
    check(shoal_device_result(devices[i], &result));
    check(shoal_value_num(result, &distance));
    printf("device %d: %g\n", i, distance);
    shoal_value_free(result);
    shoal_device_free(devices[i]);
  }
  return 0;
}
