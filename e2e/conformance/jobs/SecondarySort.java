import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Partitioner;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;

/** A composite key, a partitioner and a grouping comparator, with the NameNode's address set in code. */
public class SecondarySort {
  public static class Pair implements WritableComparable<Pair> {
    String first;
    int second;

    @Override
    public void write(DataOutput out) throws IOException {
      out.writeUTF(first);
      out.writeInt(second);
    }

    @Override
    public void readFields(DataInput in) throws IOException {
      first = in.readUTF();
      second = in.readInt();
    }

    @Override
    public int compareTo(Pair other) {
      return first.equals(other.first) ? Integer.compare(other.second, second) : first.compareTo(other.first);
    }
  }

  public static class Pairs extends Mapper<Object, Text, Pair, IntWritable> {
    @Override
    protected void map(Object offset, Text line, Context context) throws IOException, InterruptedException {
      String[] fields = line.toString().split("\t");
      Pair pair = new Pair();
      pair.first = fields[0];
      pair.second = Integer.parseInt(fields[1]);
      context.write(pair, new IntWritable(pair.second));
    }
  }

  /** Keeps the parts in order: A, then the rest. */
  public static class ByFirst extends Partitioner<Pair, IntWritable> {
    @Override
    public int getPartition(Pair pair, IntWritable value, int partitions) {
      return pair.first.equals("A") ? 0 : partitions - 1;
    }
  }

  public static class SameFirst extends WritableComparator {
    public SameFirst() {
      super(Pair.class, true);
    }

    @Override
    @SuppressWarnings("rawtypes")
    public int compare(WritableComparable a, WritableComparable b) {
      return ((Pair) a).first.compareTo(((Pair) b).first);
    }
  }

  public static class Lines extends Reducer<Pair, IntWritable, Text, IntWritable> {
    @Override
    protected void reduce(Pair pair, Iterable<IntWritable> values, Context context) throws IOException, InterruptedException {
      for (IntWritable value : values) {
        context.write(new Text(pair.first), value);
      }
    }
  }

  @SuppressWarnings("deprecation")
  public static void main(String[] args) throws Exception {
    Job job = new Job();
    job.getConfiguration().set("fs.default.name", args[0]);
    job.setJarByClass(SecondarySort.class);
    job.setMapperClass(Pairs.class);
    job.setMapOutputKeyClass(Pair.class);
    job.setMapOutputValueClass(IntWritable.class);
    job.setPartitionerClass(ByFirst.class);
    job.setGroupingComparatorClass(SameFirst.class);
    job.setReducerClass(Lines.class);
    job.setNumReduceTasks(2);
    FileInputFormat.addInputPath(job, new Path(args[1]));
    FileOutputFormat.setOutputPath(job, new Path(args[2]));
    System.exit(job.waitForCompletion(true) ? 0 : 1);
  }
}
