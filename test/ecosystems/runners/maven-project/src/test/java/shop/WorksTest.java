package shop;

class WorksTest {
  @org.junit.jupiter.api.Test
  void works() {}
}
