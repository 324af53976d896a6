import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/** Runs the tests that standard input names, or all of them, and prints a line of name, verdict and reason for each. */
public final class RunSuites extends RunListener {
  private final Map<String, String> verdicts = new TreeMap<>();

  public static void main(String[] args) throws Exception {
    Set<String> chosen = new String(System.in.readAllBytes(), StandardCharsets.UTF_8).lines().collect(Collectors.toSet());
    PrintStream report = System.out;
    System.setOut(System.err);
    RunSuites listener = new RunSuites();
    JUnitCore junit = new JUnitCore();
    junit.addListener(listener);
    junit.run(Request.classes(Suites.class.getClasses()).filterWith(new Filter() {
      @Override
      public boolean shouldRun(Description test) {
        return chosen.isEmpty() || chosen.contains(name(test)) || test.getChildren().stream().anyMatch(this::shouldRun);
      }

      @Override
      public String describe() {
        return "the chosen tests";
      }
    }));
    listener.verdicts.forEach((name, verdict) -> report.println(name + "\t" + verdict));
    System.exit(0);
  }

  private static String name(Description test) {
    return test.getClassName().replace("Suites$", "") + "." + test.getMethodName();
  }

  private void record(Description test, String verdict, Object reason) {
    verdicts.putIfAbsent(name(test), verdict + "\t" + String.valueOf(reason).lines().limit(3).collect(Collectors.joining(" ")));
  }

  @Override
  public void testFailure(Failure failure) {
    record(failure.getDescription(), "failed", failure.getException());
  }

  @Override
  public void testAssumptionFailure(Failure failure) {
    record(failure.getDescription(), "skipped", failure.getMessage());
  }

  @Override
  public void testIgnored(Description test) {
    record(test, "skipped", "ignored by Hadoop");
  }

  @Override
  public void testFinished(Description test) {
    record(test, "passed", "");
  }
}
