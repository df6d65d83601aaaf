import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.legacy.SinkFunction;
import org.apache.flink.streaming.api.functions.source.legacy.SourceFunction;
import org.apache.flink.streaming.api.lineage.DefaultLineageDataset;
import org.apache.flink.streaming.api.lineage.LineageDataset;
import org.apache.flink.streaming.api.lineage.LineageVertex;
import org.apache.flink.streaming.api.lineage.LineageVertexProvider;
import org.apache.flink.streaming.api.lineage.SourceLineageVertex;

/**
 * A stream that copies each new line of the file `pings` to `copied`, until a file `stop` appears. Flink's own file
 * connectors report no lineage, so it has connectors of its own. Arguments: the server's URL, and a free port.
 */
public class CopyLines {
  static List<LineageDataset> named(String name) {
    return List.of(new DefaultLineageDataset(name, "files", Map.of()));
  }

  static class Source implements SourceFunction<String>, LineageVertexProvider {
    public void run(SourceContext<String> context) throws Exception {
      int done = Files.readAllLines(Path.of("copied")).size();
      while (!Files.exists(Path.of("stop"))) {
        List<String> lines = Files.readAllLines(Path.of("pings"));
        while (done < lines.size()) context.collect(lines.get(done++));
        Thread.sleep(50);
      }
    }

    public void cancel() {}

    public LineageVertex getLineageVertex() {
      return new SourceLineageVertex() {
        public Boundedness boundedness() {
          return Boundedness.CONTINUOUS_UNBOUNDED;
        }

        public List<LineageDataset> datasets() {
          return named("pings");
        }
      };
    }
  }

  static class Sink implements SinkFunction<String>, LineageVertexProvider {
    public void invoke(String line, Context context) throws Exception {
      Files.writeString(Path.of("copied"), line + "\n", StandardOpenOption.APPEND);
    }

    public LineageVertex getLineageVertex() {
      return () -> named("copied");
    }
  }

  public static void main(String[] arguments) throws Exception {
    Configuration settings = Configuration.fromMap(Map.of(
        "execution.job-status-changed-listeners",
        "io.openlineage.flink.listener.OpenLineageJobStatusChangedListenerFactory",
        "openlineage.transport.type", "http",
        "openlineage.transport.url", arguments[0],
        "openlineage.trackingIntervalInSeconds", "1",
        "execution.checkpointing.interval", "500ms",
        "rest.address", "127.0.0.1",
        "rest.bind-address", "127.0.0.1",
        "rest.port", arguments[1],
        "jobmanager.bind-host", "127.0.0.1"));
    // Without it the listener never reports the end.
    settings.setString("openlineage.flink.enableDetachedJobTracking", "true");
    StreamExecutionEnvironment flink = StreamExecutionEnvironment.createLocalEnvironment(1, settings);
    flink.addSource(new Source()).addSink(new Sink());
    flink.execute("copy_pings");
    Thread.sleep(2000); // the listener sends its last event from another thread
    System.exit(0);
  }
}
