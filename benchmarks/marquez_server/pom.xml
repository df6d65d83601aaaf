<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>lineage-viewer</groupId>
  <artifactId>marquez-for-benchmarks</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>io.github.marquezproject</groupId>
      <artifactId>marquez-api</artifactId>
      <version>0.50.0</version>
      <exclusions>
        <!-- The server runs without its client. -->
        <exclusion>
          <groupId>io.github.marquezproject</groupId>
          <artifactId>marquez-java</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
