AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Watchbell, which re-runs saved calls and news queries and sends a signed webhook when they change

Parameters:
  Architecture:
    Type: String
    AllowedValues: [x86_64, arm64]
    Default: x86_64
    Description: What the functions were built for
  AlarmEmail:
    Type: String
    AllowedPattern: '([^@\s]+@[^@\s]+)?'
    Default: ""
    Description: Where alarms are sent, if anywhere
  LogDays:
    Type: Number
    AllowedValues: [1, 3, 7, 14, 30, 90, 180, 365]
    Default: 30
    Description: How long logs are kept
  RequestsPerSecond:
    Type: Number
    MinValue: 1
    Default: 20
    Description: Requests a second that the gateway lets through, for all callers together
  RequestBurst:
    Type: Number
    MinValue: 1
    Default: 40
    Description: Requests that it lets through at once after a lull
  EventsToBus:
    Type: String
    AllowedValues: ["true", "false"]
    Default: "true"
    Description: Whether every event is also put on an EventBridge bus
  # These two defaults leave the API room in a new account, whose quota is 10 and allows no reserved concurrency.
  RunnerConcurrency:
    Type: Number
    MinValue: 2
    MaxValue: 1000
    Default: 3
    Description: Runner invocations at once. Each works up to 50 runs
  DelivererConcurrency:
    Type: Number
    MinValue: 2
    MaxValue: 1000
    Default: 2
    Description: Deliverer invocations at once
  Gdelt:
    Type: String
    AllowedValues: [auto, always, "off"]
    Default: auto
    Description: When GDELT is polled. auto is while a watch exists, and for a day after a story query
  GdeltTranslations:
    Type: String
    AllowedValues: ["true", "false"]
    Default: "false"
    Description: Whether GDELT's feed of other languages is read too

Conditions:
  HasBus: !Equals [!Ref EventsToBus, "true"]
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]

Globals:
  Api:
    # Without this SAM adds a second stage, named Stage.
    OpenApiVersion: "3.0.1"
  Function:
    Runtime: provided.al2023
    Handler: bootstrap
    Architectures: [!Ref Architecture]
    Environment:
      Variables:
        WATCHBELL_TABLE: !Ref Table
        WATCHBELL_RUNS_QUEUE: !Ref RunsQueue
        WATCHBELL_DELIVERIES_QUEUE: !Ref DeliveriesQueue
        WATCHBELL_EVENT_BUS: !If [HasBus, !Ref Bus, ""]
        WATCHBELL_BUCKET: !Ref Segments
        WATCHBELL_GDELT: !Ref Gdelt
        WATCHBELL_GDELT_TRANSLATIONS: !Ref GdeltTranslations
        WATCHBELL_PARAMETER_PATH: !Sub /watchbell/${AWS::StackName}

Resources:
  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: shard, AttributeType: "N"}
        - {AttributeName: due, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      GlobalSecondaryIndexes:
        - IndexName: due
          KeySchema:
            - {AttributeName: shard, KeyType: HASH}
            - {AttributeName: due, KeyType: RANGE}
          Projection: {ProjectionType: KEYS_ONLY}
      TimeToLiveSpecification: {AttributeName: ttl, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  # The story index. The indexer deletes what the table no longer names.
  Segments:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}

  # A queue's visibility timeout is six times its function's timeout, as AWS advises.
  RunsQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 420
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetters.Arn, maxReceiveCount: 5}

  DeliveriesQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 180
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetters.Arn, maxReceiveCount: 5}

  DeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      MessageRetentionPeriod: 1209600

  Bus:
    Type: AWS::Events::EventBus
    Condition: HasBus
    Properties:
      Name: !Ref AWS::StackName

  Gateway:
    Type: AWS::Serverless::Api
    Properties:
      StageName: api
      EndpointConfiguration: {Type: REGIONAL}
      MethodSettings:
        - ResourcePath: /*
          HttpMethod: "*"
          ThrottlingRateLimit: !Ref RequestsPerSecond
          ThrottlingBurstLimit: !Ref RequestBurst
      # These cannot vary by path, so each is both an envelope and a problem document.
      GatewayResponses:
        DEFAULT_4XX:
          StatusCode: "400"
          ResponseTemplates:
            application/json: >-
              {"success": false, "data": null, "metadata": {"request_id": "$context.requestId"},
              "error": {"type": "INVALID_PARAMETER", "message": $context.error.messageString},
              "status": 400, "title": "Bad Request", "code": "invalid_parameter", "detail": $context.error.messageString}
        THROTTLED:
          StatusCode: "429"
          ResponseTemplates:
            application/json: >-
              {"success": false, "data": null, "metadata": {"request_id": "$context.requestId"},
              "error": {"type": "UNAVAILABLE", "message": "too many requests; try again shortly"},
              "status": 429, "title": "Too Many Requests", "code": "unavailable", "detail": "too many requests; try again shortly"}
        DEFAULT_5XX:
          StatusCode: "503"
          ResponseTemplates:
            application/json: >-
              {"success": false, "data": null, "metadata": {"request_id": "$context.requestId"},
              "error": {"type": "UNAVAILABLE", "message": "the server is busy or has failed"},
              "status": 503, "title": "Service Unavailable", "code": "unavailable", "detail": "the server is busy or has failed"}
        INTEGRATION_TIMEOUT:
          StatusCode: "504"
          ResponseTemplates:
            application/json: >-
              {"success": false, "data": null, "metadata": {"request_id": "$context.requestId"},
              "error": {"type": "UNAVAILABLE", "message": "the server took too long, and may yet finish"},
              "status": 504, "title": "Gateway Timeout", "code": "unavailable", "detail": "the server took too long, and may yet finish"}

  ApiFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: target/lambda/watchbell-api
      Role: !GetAtt ApiRole.Arn
      LoggingConfig: {LogGroup: !Ref ApiLogs}
      # Posting articles loads three days of stories.
      MemorySize: 1024
      Timeout: 29
      Environment:
        Variables:
          # Otherwise the stage's name is put before every path.
          AWS_LAMBDA_HTTP_IGNORE_STAGE_IN_PATH: "true"
      Events:
        Root:
          Type: Api
          Properties: {RestApiId: !Ref Gateway, Path: /, Method: ANY}
        Routes:
          Type: Api
          Properties: {RestApiId: !Ref Gateway, Path: "/{proxy+}", Method: ANY}

  ApiLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /watchbell/${AWS::StackName}/api
      RetentionInDays: !Ref LogDays

  ApiRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: api
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action:
                  - dynamodb:BatchGetItem
                  - dynamodb:ConditionCheckItem
                  - dynamodb:DeleteItem
                  - dynamodb:PutItem
                  - dynamodb:Query
                  - dynamodb:UpdateItem
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !Sub "${Table.Arn}/index/due"
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt RunsQueue.Arn, !GetAtt DeliveriesQueue.Arn]
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject]
                Resource: !Sub "${Segments.Arn}/*"
              # Without this S3 answers 403 for a missing segment, which would pass for an outage.
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt Segments.Arn
              - Effect: Allow
                Action: ssm:GetParametersByPath
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/watchbell/${AWS::StackName}
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt ApiLogs.Arn

  SchedulerFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: target/lambda/watchbell-scheduler
      Role: !GetAtt SchedulerRole.Arn
      LoggingConfig: {LogGroup: !Ref SchedulerLogs}
      MemorySize: 256
      Timeout: 55
      # The next tick takes up what a failed one left, and ticks that piled up would crowd out the API.
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
      Events:
        Tick:
          Type: ScheduleV2
          # With the name that SAM would give it, a second stack could not be made.
          Properties: {ScheduleExpression: rate(1 minute), OmitName: true}

  SchedulerLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /watchbell/${AWS::StackName}/scheduler
      RetentionInDays: !Ref LogDays

  SchedulerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: scheduler
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:BatchGetItem, dynamodb:PutItem]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !Sub "${Table.Arn}/index/due"
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt RunsQueue.Arn, !GetAtt DeliveriesQueue.Arn]
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt SchedulerLogs.Arn

  RunnerFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: target/lambda/watchbell-runner
      Role: !GetAtt RunnerRole.Arn
      LoggingConfig: {LogGroup: !Ref RunnerLogs}
      # Room for 192 MB of cached index beside the largest answers.
      MemorySize: 1024
      # As long as a lease.
      Timeout: 70
      Events:
        Runs:
          Type: SQS
          Properties:
            Queue: !GetAtt RunsQueue.Arn
            # A message already holds up to 50 runs, and one that was interrupted must come back alone.
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref RunnerConcurrency}

  RunnerLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /watchbell/${AWS::StackName}/runner
      RetentionInDays: !Ref LogDays

  RunnerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: runner
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:BatchGetItem, dynamodb:DeleteItem, dynamodb:PutItem, dynamodb:Query, dynamodb:UpdateItem]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt RunsQueue.Arn, !GetAtt DeliveriesQueue.Arn]
              - Effect: Allow
                Action: [sqs:DeleteMessage, sqs:GetQueueAttributes, sqs:ReceiveMessage]
                Resource: !GetAtt RunsQueue.Arn
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Sub "${Segments.Arn}/*"
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt Segments.Arn
              - Effect: Allow
                Action: ssm:GetParametersByPath
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/watchbell/${AWS::StackName}
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt RunnerLogs.Arn

  DelivererFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: target/lambda/watchbell-deliverer
      Role: !GetAtt DelivererRole.Arn
      LoggingConfig: {LogGroup: !Ref DelivererLogs}
      MemorySize: 256
      Timeout: 30
      # It queues its own retries. The stored attempt count bounds that loop.
      RecursiveLoop: Allow
      Events:
        Deliveries:
          Type: SQS
          Properties:
            Queue: !GetAtt DeliveriesQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref DelivererConcurrency}

  DelivererLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /watchbell/${AWS::StackName}/deliverer
      RetentionInDays: !Ref LogDays

  DelivererRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: deliverer
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:BatchGetItem, dynamodb:DeleteItem, dynamodb:PutItem, dynamodb:UpdateItem]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt DeliveriesQueue.Arn
              - Effect: Allow
                Action: [sqs:DeleteMessage, sqs:GetQueueAttributes, sqs:ReceiveMessage]
                Resource: !GetAtt DeliveriesQueue.Arn
              - !If
                - HasBus
                - {Effect: Allow, Action: "events:PutEvents", Resource: !GetAtt Bus.Arn}
                - !Ref AWS::NoValue
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt DelivererLogs.Arn

  IndexerFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: target/lambda/watchbell-indexer
      Role: !GetAtt IndexerRole.Arn
      LoggingConfig: {LogGroup: !Ref IndexerLogs}
      # One whole vCPU.
      MemorySize: 1769
      # A round begins nothing after 45 s, and a download may take 120. So at most three rounds overlap.
      Timeout: 180
      # The next tick takes up what a failed one left, and ticks that piled up would crowd out the API.
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
      Events:
        Tick:
          Type: ScheduleV2
          # With the name that SAM would give it, a second stack could not be made.
          Properties: {ScheduleExpression: rate(1 minute), OmitName: true}

  IndexerLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /watchbell/${AWS::StackName}/indexer
      RetentionInDays: !Ref LogDays

  IndexerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: indexer
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:Query]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: [s3:DeleteObject, s3:GetObject, s3:PutObject]
                Resource: !Sub "${Segments.Arn}/*"
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt Segments.Arn
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt IndexerLogs.Arn

  Alarms:
    Type: AWS::SNS::Topic

  AlarmsByEmail:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties: {TopicArn: !Ref Alarms, Protocol: email, Endpoint: !Ref AlarmEmail}

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A message failed five times, and is in the dead-letter queue
      AlarmActions: [!Ref Alarms]
      OKActions: [!Ref Alarms]
      ComparisonOperator: GreaterThanThreshold
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt DeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 0
      TreatMissingData: notBreaching

  LagAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Work is over five minutes late, or the scheduler has stopped
      AlarmActions: [!Ref Alarms]
      OKActions: [!Ref Alarms]
      ComparisonOperator: GreaterThanThreshold
      Namespace: !Sub Watchbell/${AWS::StackName}
      MetricName: OverdueSeconds
      Statistic: Minimum
      Period: 300
      EvaluationPeriods: 2
      Threshold: 300
      TreatMissingData: breaching

  CrashesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A function crashed, timed out or ran out of memory
      AlarmActions: [!Ref Alarms]
      OKActions: [!Ref Alarms]
      ComparisonOperator: GreaterThanThreshold
      EvaluationPeriods: 1
      Threshold: 0
      TreatMissingData: notBreaching
      Metrics:
        - {Id: total, Expression: SUM(METRICS())}
        - Id: api
          ReturnData: false
          MetricStat:
            Metric:
              {Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Ref ApiFunction}]}
            Period: 300
            Stat: Sum
        - Id: scheduler
          ReturnData: false
          MetricStat:
            Metric:
              {Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Ref SchedulerFunction}]}
            Period: 300
            Stat: Sum
        - Id: runner
          ReturnData: false
          MetricStat:
            Metric:
              {Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Ref RunnerFunction}]}
            Period: 300
            Stat: Sum
        - Id: deliverer
          ReturnData: false
          MetricStat:
            Metric:
              {Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Ref DelivererFunction}]}
            Period: 300
            Stat: Sum
        - Id: indexer
          ReturnData: false
          MetricStat:
            Metric:
              {Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Ref IndexerFunction}]}
            Period: 300
            Stat: Sum

  # To Lambda, a 500 from the API and a message that is reported as failed are both successes.
  ErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A function logged an error
      AlarmActions: [!Ref Alarms]
      OKActions: [!Ref Alarms]
      ComparisonOperator: GreaterThanThreshold
      Namespace: !Sub Watchbell/${AWS::StackName}
      MetricName: Errors
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 0
      TreatMissingData: notBreaching

  Lag:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref SchedulerLogs
      FilterPattern: '{ $.message = "tick" }'
      MetricTransformations:
        - {MetricNamespace: !Sub "Watchbell/${AWS::StackName}", MetricName: OverdueSeconds, MetricValue: $.overdue_s}

  ApiErrors:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref ApiLogs
      FilterPattern: '{ $.level = "ERROR" }'
      MetricTransformations:
        - {MetricNamespace: !Sub "Watchbell/${AWS::StackName}", MetricName: Errors, MetricValue: "1"}

  SchedulerErrors:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref SchedulerLogs
      FilterPattern: '{ $.level = "ERROR" }'
      MetricTransformations:
        - {MetricNamespace: !Sub "Watchbell/${AWS::StackName}", MetricName: Errors, MetricValue: "1"}

  RunnerErrors:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref RunnerLogs
      FilterPattern: '{ $.level = "ERROR" }'
      MetricTransformations:
        - {MetricNamespace: !Sub "Watchbell/${AWS::StackName}", MetricName: Errors, MetricValue: "1"}

  DelivererErrors:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref DelivererLogs
      FilterPattern: '{ $.level = "ERROR" }'
      MetricTransformations:
        - {MetricNamespace: !Sub "Watchbell/${AWS::StackName}", MetricName: Errors, MetricValue: "1"}

  IndexerErrors:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref IndexerLogs
      FilterPattern: '{ $.level = "ERROR" }'
      MetricTransformations:
        - {MetricNamespace: !Sub "Watchbell/${AWS::StackName}", MetricName: Errors, MetricValue: "1"}

Outputs:
  Url:
    Value: !Sub https://${Gateway}.execute-api.${AWS::Region}.${AWS::URLSuffix}/api
  ParameterPath:
    Description: Where in Parameter Store the admin token and platform credentials are
    Value: !Sub /watchbell/${AWS::StackName}
  Table:
    Value: !Ref Table
  Bucket:
    Value: !Ref Segments
  DeadLetters:
    Value: !Ref DeadLetters
  AlarmTopic:
    Value: !Ref Alarms
  Bus:
    Condition: HasBus
    Value: !Ref Bus
