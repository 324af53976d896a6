import java.io.IOException;
import java.util.Iterator;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.FileOutputFormat;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.MapReduceBase;
import org.apache.hadoop.mapred.Mapper;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Reducer;
import org.apache.hadoop.mapred.Reporter;

/** The old {@code mapred} API. */
public class MaxByYear {
  public static class Readings extends MapReduceBase implements Mapper<LongWritable, Text, Text, IntWritable> {
    @Override
    public void map(LongWritable offset, Text line, OutputCollector<Text, IntWritable> out, Reporter reporter) throws IOException {
      String[] fields = line.toString().split(" ");
      out.collect(new Text(fields[0]), new IntWritable(Integer.parseInt(fields[1])));
    }
  }

  public static class Largest extends MapReduceBase implements Reducer<Text, IntWritable, Text, IntWritable> {
    @Override
    public void reduce(Text year, Iterator<IntWritable> values, OutputCollector<Text, IntWritable> out, Reporter reporter)
        throws IOException {
      int largest = Integer.MIN_VALUE;
      while (values.hasNext()) {
        largest = Math.max(largest, values.next().get());
      }
      out.collect(year, new IntWritable(largest));
    }
  }

  public static void main(String[] args) throws IOException {
    JobConf job = new JobConf(MaxByYear.class);
    job.setMapperClass(Readings.class);
    job.setReducerClass(Largest.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(IntWritable.class);
    job.setNumMapTasks(1);
    FileInputFormat.addInputPath(job, new Path(args[0]));
    FileOutputFormat.setOutputPath(job, new Path(args[1]));
    JobClient.runJob(job);
  }
}
