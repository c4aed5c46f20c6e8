<?xml version="1.0" encoding="UTF-8"?>
<!-- The jars of H2, the database that stands for all those with a JDBC driver. Nothing is built. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>kettlebridge.tests</groupId>
  <artifactId>h2-runtime</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>com.h2database</groupId>
      <artifactId>h2</artifactId>
      <version>2.1.210</version>
    </dependency>
  </dependencies>
</project>
