AWSTemplateFormatVersion: "2010-09-09"
Description: An example that copies Watchbell's changes and stories from its bus to a queue

Parameters:
  Bus:
    Type: String
    Default: watchbell
    Description: The bus, which is named after Watchbell's stack

Resources:
  Rule:
    Type: AWS::Events::Rule
    Properties:
      EventBusName: !Ref Bus
      EventPattern:
        source: [watchbell]
        # The others are monitor.run_failed, monitor.paused and test.
        detail-type: [monitor.changed, new_story, story_growth]
      Targets:
        - {Id: queue, Arn: !GetAtt Queue.Arn}

  Queue:
    Type: AWS::SQS::Queue

  QueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Queue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt Queue.Arn
            Condition:
              ArnEquals:
                aws:SourceArn: !GetAtt Rule.Arn

Outputs:
  Queue:
    Value: !Ref Queue
