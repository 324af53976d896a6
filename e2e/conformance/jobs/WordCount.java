import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.StringTokenizer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;
import org.apache.hadoop.util.GenericOptionsParser;

/** A combiner, set-up and clean-up, a side file from {@code -files}, and a class from {@code -libjars}. */
public class WordCount {
  public static class Words extends Mapper<Object, Text, Text, IntWritable> {
    private String delimiters;
    private int lines;

    @Override
    protected void setup(Context context) throws IOException {
      delimiters = Files.readAllLines(Paths.get("delimiters")).get(0);
    }

    @Override
    protected void map(Object offset, Text line, Context context) throws IOException, InterruptedException {
      lines++;
      for (StringTokenizer words = Tokenizer.split(line.toString(), delimiters); words.hasMoreTokens(); ) {
        context.write(new Text(words.nextToken()), new IntWritable(1));
      }
    }

    @Override
    protected void cleanup(Context context) {
      context.getCounter("Exercise", "Lines").increment(lines);
    }
  }

  @SuppressWarnings("deprecation")
  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    String[] paths = new GenericOptionsParser(conf, args).getRemainingArgs();
    Job job = new Job(conf, "word count");
    job.setJarByClass(WordCount.class);
    job.setMapperClass(Words.class);
    job.setCombinerClass(IntSumReducer.class);
    job.setReducerClass(IntSumReducer.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(IntWritable.class);
    FileInputFormat.addInputPath(job, new Path(paths[0]));
    FileOutputFormat.setOutputPath(job, new Path(paths[1]));
    System.exit(job.waitForCompletion(true) ? 0 : 1);
  }
}
