AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Watchbell, which re-runs saved calls and sends a signed webhook when they change

Parameters:
  EventsToBus:
    Type: String
    AllowedValues: ["true", "false"]
    Default: "true"
    Description: Whether every event is also put on an EventBridge bus
  RunnerConcurrency:
    Type: Number
    MinValue: 2
    MaxValue: 1000
    Default: 4
    Description: Runner invocations at once. Each works up to 20 runs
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

Globals:
  Api:
    # Without this SAM adds a second stage, named Stage.
    OpenApiVersion: "3.0.1"
  Function:
    Runtime: provided.al2023
    Handler: bootstrap
    Architectures: [x86_64]
    MemorySize: 512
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
    DeletionPolicy: Retain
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
    DeletionPolicy: Retain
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

  ApiFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: target/lambda/watchbell-api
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
      Policies:
        - Statement:
            - Effect: Allow
              Action:
                - dynamodb:BatchGetItem
                - dynamodb:ConditionCheckItem
                - dynamodb:DeleteItem
                - dynamodb:PutItem
                - dynamodb:Query
                - dynamodb:UpdateItem
              Resource: [!GetAtt Table.Arn, !Sub "${Table.Arn}/index/due"]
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

  SchedulerFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: target/lambda/watchbell-scheduler
      MemorySize: 256
      Timeout: 55
      Events:
        Tick:
          Type: ScheduleV2
          Properties: {ScheduleExpression: rate(1 minute)}
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:BatchGetItem, dynamodb:PutItem]
              Resource: !GetAtt Table.Arn
            - Effect: Allow
              Action: dynamodb:Query
              Resource: !Sub "${Table.Arn}/index/due"
            - Effect: Allow
              Action: sqs:SendMessage
              Resource: [!GetAtt RunsQueue.Arn, !GetAtt DeliveriesQueue.Arn]

  RunnerFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: target/lambda/watchbell-runner
      # As long as a lease.
      Timeout: 70
      Events:
        Runs:
          Type: SQS
          Properties:
            Queue: !GetAtt RunsQueue.Arn
            # A message already holds up to 20 runs, and one that was interrupted must come back alone.
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref RunnerConcurrency}
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:BatchGetItem, dynamodb:DeleteItem, dynamodb:PutItem, dynamodb:Query, dynamodb:UpdateItem]
              Resource: !GetAtt Table.Arn
            - Effect: Allow
              Action: sqs:SendMessage
              Resource: [!GetAtt RunsQueue.Arn, !GetAtt DeliveriesQueue.Arn]
            - Effect: Allow
              Action: s3:GetObject
              Resource: !Sub "${Segments.Arn}/*"
            - Effect: Allow
              Action: s3:ListBucket
              Resource: !GetAtt Segments.Arn
            - Effect: Allow
              Action: ssm:GetParametersByPath
              Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/watchbell/${AWS::StackName}

  DelivererFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: target/lambda/watchbell-deliverer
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
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:BatchGetItem, dynamodb:DeleteItem, dynamodb:PutItem, dynamodb:UpdateItem]
              Resource: !GetAtt Table.Arn
            - Effect: Allow
              Action: sqs:SendMessage
              Resource: !GetAtt DeliveriesQueue.Arn
            - Effect: Allow
              Action: events:PutEvents
              Resource: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/${AWS::StackName}

  IndexerFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: target/lambda/watchbell-indexer
      # One whole vCPU.
      MemorySize: 1769
      # A round begins nothing after 45 s, and a download may take 120.
      Timeout: 200
      # The next round takes up what a failed one left.
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
      Events:
        Tick:
          Type: ScheduleV2
          Properties: {ScheduleExpression: rate(1 minute)}
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:BatchGetItem, dynamodb:PutItem, dynamodb:Query]
              Resource: !GetAtt Table.Arn
            - Effect: Allow
              Action: [s3:DeleteObject, s3:GetObject, s3:PutObject]
              Resource: !Sub "${Segments.Arn}/*"
            - Effect: Allow
              Action: s3:ListBucket
              Resource: !GetAtt Segments.Arn

Outputs:
  Url:
    Value: !Sub https://${Gateway}.execute-api.${AWS::Region}.${AWS::URLSuffix}/api
  ParameterPath:
    Description: Put the admin token and platform credentials under this path in Parameter Store
    Value: !Sub /watchbell/${AWS::StackName}
