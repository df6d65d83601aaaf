import io.openlineage.client.Clients;
import io.openlineage.client.OpenLineage;
import io.openlineage.client.OpenLineageClient;
import java.net.URI;
import java.time.ZonedDateTime;
import java.util.Scanner;
import java.util.UUID;

/** Emits a run for each id on standard input, with the client that the environment configures. */
public class EmitRuns {
  public static void main(String[] arguments) {
    OpenLineageClient client = Clients.newClient();
    OpenLineage model = new OpenLineage(URI.create("https://example.com/emit-runs"));
    Scanner ids = new Scanner(System.in);
    while (ids.hasNextLine()) {
      OpenLineage.RunEvent event = model.newRunEventBuilder()
          .eventType(OpenLineage.RunEvent.EventType.COMPLETE)
          .eventTime(ZonedDateTime.now())
          .run(model.newRunBuilder().runId(UUID.fromString(ids.nextLine())).build())
          .job(model.newJobBuilder().namespace("shop").name("java").build())
          .build();
      try {
        client.emit(event);
        System.out.println("sent");
      } catch (RuntimeException error) {
        System.out.println("lost: " + error);
      }
    }
  }
}
