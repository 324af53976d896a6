import java.util.StringTokenizer;

/** Goes into a jar of its own, which tasks get only through {@code -libjars}. */
public final class Tokenizer {
  public static StringTokenizer split(String line, String delimiters) {
    return new StringTokenizer(line, delimiters);
  }
}
